"""The lines of Slurm's configuration files: a pure function of the inventory and the node records."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ....module_utils._components._records import Record
from ....module_utils._components._slurm import release as releases
from ....module_utils._components._slurm.release import Release
from ....module_utils._shared import hostlist
from ....module_utils._shared.errors import Failure
from ..._model._inventory import COMPUTE, LOGIN, Inventory
from ..._model._problems import Problems
from ..._model._settings import Settings
from ..._model._slurm_values import Values
from ..._software import _tcpxo
from . import _declarations, _job_hooks, _slurm_nodes, _slurm_partitions, _topology

# Keys that only some supported releases read: the first that does, and the first that no longer does.
# The controller's trial cannot speak for nodes with an older release.
KEY_RELEASES: dict[str, tuple[Release | None, Release | None]] = {
    **dict.fromkeys(("constrainkmemspace", "allowedkmemspace", "maxkmempercent", "minkmemspace"), (None, (23, 11))),
    **dict.fromkeys(("prologtimeout", "epilogtimeout", "tlstype", "tlsparameters"), ((25, 5), None)),
    **dict.fromkeys(("metricstype", "namespacetype"), ((25, 11), None)),
    **dict.fromkeys(("healthchecktimeout", "cgroupjobidpaths"), ((26, 5), None)),
    "signalchildrenprocesses": ((23, 11), None),
    "slurmctldplugstack": (None, (23, 2)),
    "accountingstorageloc": (None, (25, 11)),
}
TAKEOVER_SECONDS = 60
NOT_BY_MAPPING = {
    "NodeName": "gpuops_slurm_node",
    "PartitionName": "gpuops_slurm_partitions",
    "Include": "gpuops_slurm_conf_lines",
}


@dataclass(frozen=True)
class SlurmFiles:
    slurm_conf: Values
    cgroup_conf: Values
    nodes: list[str]
    partitions: list[str]
    gres: list[str]
    plugstack: list[str]
    cpus: dict[str, int]  # that jobs can have, by host
    included: list[str] = field(
        default_factory=list
    )  # in a cluster that we only join, all that we add to its slurm.conf
    backup: list[str] = field(default_factory=list)  # the line that names the second controller
    topology: _topology.Topology = field(default_factory=_topology.Topology)


def check_inventory(inventory: Inventory) -> None:
    """As much as can be checked without knowing the hosts."""
    problems = Problems()
    with problems.of():
        slurm_conf, _ = settings(inventory.shared, releases.SUPPORTED[0], with_tcpxo=False)
        _slurm_partitions.features(inventory)
        _slurm_partitions.lines(inventory, {}, slurm_conf)
    for host in (host for host in inventory.groups[COMPUTE] if inventory.settings[host].slurm_node):
        with problems.of(host):
            Values(inventory.settings[host].slurm_node, _slurm_nodes.VARIABLE)
    problems.refuse()


def build(
    inventory: Inventory,
    records: Mapping[str, Record],
    node_names: Mapping[str, str],
    notices: Problems,
    *,
    has_own_topology: bool,
) -> SlurmFiles:
    in_use = set(map(releases.of, {record["slurm_version"] for record in records.values()}))
    with_tcpxo, head = tcpxo_hosts(inventory, records), records[inventory.first_head]
    slurm_conf, cgroup_conf = settings(
        inventory.shared, min(in_use), with_tcpxo=bool(with_tcpxo), head_address=head["address"]
    )
    if "SlurmctldHost" not in slurm_conf:
        slurm_conf.update({"SlurmctldHost": f"{head['hostname']}({head['address']})"})
    backups = [records[host] for host in inventory.heads[1:] if host in records]
    if backups and "SlurmctldTimeout" not in slurm_conf:
        slurm_conf.update({"SlurmctldTimeout": TAKEOVER_SECONDS})
    problems = Problems()
    with problems.of():
        _check_releases([*slurm_conf, *cgroup_conf], min(in_use), max(in_use))

    features = _slurm_partitions.features(inventory)
    for host in with_tcpxo:
        features[host] = list(dict.fromkeys([*features.get(host, []), _tcpxo.FEATURE]))
    definitions = _slurm_nodes.Definitions(may_overclaim="config_overrides" in slurm_conf.items_of("SlurmdParameters"))
    nodes = {}
    for host in sorted(records.keys() & set(inventory.groups[COMPUTE]), key=hostlist.natural_order):
        with problems.of(host):
            nodes[host] = definitions.node(
                node_names[host], records[host], inventory.settings[host], features.get(host, [])
            )
    topology = _topology.Topology()
    if inventory.shared.topology_state == "present":
        if not has_own_topology and not _topology.is_the_sites(inventory, "TopologyPlugin"):
            with problems.of():
                compute = {host: records[host] for host in nodes}
                topology = _topology.build(inventory, compute, node_names, min(in_use), notices)
        elif given := [host for host in nodes if inventory.settings[host].topology_switches]:
            problems.add(
                "gpuops_topology_switches has no effect beside your own topology; remove one or the other", *given
            )
    slurm_conf.update(topology.settings)
    problems.refuse()

    # Before sackd, the only way for a login node to follow the controller's files is to be a node in no partition.
    logins = [
        _slurm_nodes.identity(node_names[host], records[host])
        for host in sorted(login_only(inventory) & records.keys(), key=hostlist.natural_order)
        if releases.of(records[host]["slurm_version"]) < releases.FIRST_WITH_SACKD
    ]
    return SlurmFiles(
        slurm_conf=slurm_conf,
        cgroup_conf=cgroup_conf,
        nodes=[*(node.line for node in nodes.values()), *logins, *topology.nodes],
        backup=[f"SlurmctldHost={record['hostname']}({record['address']})" for record in backups],
        topology=topology,
        partitions=_slurm_partitions.lines(inventory, nodes, slurm_conf),
        gres=_slurm_nodes.gres_lines(nodes.values()),
        plugstack=_declarations.plugstack_lines(_declarations.load(), inventory.shared, min(in_use)),
        cpus={host: node.hardware.cpus for host, node in nodes.items()},
    )


def tcpxo_hosts(inventory: Inventory, records: Mapping[str, Record]) -> list[str]:
    wanted = inventory.shared.tcpxo_state == "present"
    return [host for host in inventory.groups[COMPUTE] if wanted and records.get(host, {}).get("tcpxo")]


def login_only(inventory: Inventory) -> set[str]:
    return set(inventory.groups.get(LOGIN, [])) - {*inventory.heads, *inventory.groups[COMPUTE]}


def settings(
    shared: Settings, oldest: Release, *, with_tcpxo: bool, head_address: str = "head"
) -> tuple[Values, Values]:
    """Those of slurm.conf, and of cgroup.conf."""
    declarations = [item for item in _declarations.load() if with_tcpxo or item["role"] != "tcpxo"]
    known = _declarations.with_derived(shared, head_address)
    slurm_conf, cgroup_conf = (
        _declarations.merge(declarations, file, known, oldest) for file in ("slurm.conf", "cgroup.conf")
    )
    if shared.job_hooks_state == "present":
        for key, (_, why) in _job_hooks.conflicts(slurm_conf, shared.hooks_interval).items():
            raise Failure(f"the job hooks cannot work with this {key}: {why}. Take it out of gpuops_slurm_conf")
    for key, instead in NOT_BY_MAPPING.items():
        if key in slurm_conf:
            raise Failure(f"gpuops_slurm_conf cannot set {key}; use {instead}")
    if "PropagateResourceLimits" in slurm_conf:  # Slurm takes only one of the two
        slurm_conf.update({"PropagateResourceLimitsExcept": None})
    for key in ("SlurmUser", "StateSaveLocation", "SlurmdSpoolDir"):
        if key not in slurm_conf:
            raise Failure(f"gpuops_slurm_conf can change {key}, but not remove it")
    return slurm_conf, cgroup_conf


def _check_releases(keys: list[str], oldest: Release, newest: Release) -> None:
    for key in keys:
        first, gone = KEY_RELEASES.get(key.lower(), (None, None))
        if first and oldest < first:
            raise Failure(
                f"{key} needs Slurm {releases.name(first)}, and the cluster has {releases.name(oldest)}; remove it"
            )
        if gone and newest >= gone:
            raise Failure(f"{key} is gone from Slurm {releases.name(gone)} on; remove it")
