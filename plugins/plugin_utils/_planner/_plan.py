"""Decides what the whole cluster should be, from the inventory, the node records and the hosts that answered."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._components._facts import KeptOnHead
from ...module_utils._components._records import Record
from ...module_utils._components._slurm import release as releases
from ...module_utils._shared import hostlist
from ...module_utils._shared.errors import Failure
from .._checks import _compatibility
from .._model._inventory import COMPUTE, LOGIN, Inventory
from .._model._problems import Problems
from .._software._survey import Survey
from . import _cabling, _monitoring, _names, _node_records, _shares, _spank
from ._slurm import _daemons, _job_hooks, _joined, _slurm_files
from ._types import Files, Head, Node, Plan


def plan(inventory: Inventory, kept: KeptOnHead, surveys: Mapping[str, Survey], *, upgrading: bool = False) -> Plan:
    """`surveys` always has the head. Other hosts without one are outside the limit, or unreachable."""
    notices, stored, site, head = Problems(), kept["records"], kept["site"], inventory.head
    everyone, losses = _node_records.current(inventory, kept, surveys, notices, upgrading)
    all_names = _checked_names(inventory, everyone)
    records = {host: record for host, record in everyone.items() if host in inventory.slurm_hosts}
    node_names = {host: all_names[host] for host in records}
    if inventory.first_head not in records:
        raise Failure(f"{inventory.first_head} does not answer, and a new cluster needs its first head")
    heads = {host: records[host]["address"] for host in inventory.heads if host in records}
    files = (
        _joined.build(inventory, records, node_names, site, notices)
        if site
        else _slurm_files.build(inventory, records, node_names, notices, has_own_topology=kept["has_own_topology"])
    )
    compute = set(inventory.groups[COMPUTE])
    oldest = min(map(releases.of, {record["slurm_version"] for record in records.values()}))

    def node(host: str) -> Node:
        name, record, hooks = all_names[host], everyone[host], None
        if host in compute:
            hooks = _job_hooks.node_settings(
                inventory.settings[host], name, record, files.cpus.get(host), files.slurm_conf
            )
            if "clique" in record:
                hooks.update(clique=record["clique"], imex=surveys[host].wanted["imex"])
            hooks.update(_joined.hook_settings(site, surveys[host], name) if site else {})
        return Node(name, record["address"], len(record["gpus"]), record["ports"], hooks)

    moved = [host for host in records if records[host]["address"] != stored.get(host, {}).get("address")]
    if moved and not site and records.keys() - surveys.keys() - inventory.booted.keys():
        notices.add(
            "hosts that were not part of this run learn this name at their next one; Slurm does not need it, "
            "but jobs that look up their peers do. To do it now, run site with --tags common",
            *moved,
        )
    shares = _shares.plan(inventory, everyone)
    miscabled = (
        {} if site or inventory.shared.topology_state == "absent" else _miscabled(compute, records, surveys, notices)
    )
    first_login_host = next(iter(inventory.groups.get(LOGIN, [])), inventory.first_head)
    own_names = [records[head]["hostname"], node_names[head]]
    return Plan(
        head=Head(surveys[head], head, records[head]["address"], own_names, kept["has_run"]),
        nodes={host: node(host) for host in surveys},
        monitoring=_monitoring.plan(inventory, everyone, surveys),
        addresses=sorted(record["address"] for record in everyone.values()),
        heads=heads,
        acts_through_backup=head != inventory.first_head,
        miscabled=miscabled,
        leaf_of=files.topology.leaf_of,
        joined=bool(site),
        node_names=node_names,
        host_table=_names.host_table(records, node_names),
        records={host: record for host, record in everyone.items() if host in surveys or host in inventory.booted},
        changed_records={host: record for host, record in everyone.items() if record != stored.get(host)},
        witnesses=[
            node_names[host]
            for host, survey in surveys.items()
            if host in compute and survey.facts["slurmd_active"] and host not in losses
        ],
        booted=hostlist.summary(node_names[host] for host in inventory.booted if host in records),
        losses=losses,
        skewed=_compatibility.skewed(surveys, head),
        targets=_monitoring.targets(inventory, everyone, all_names),
        tcpxo_plugins={
            node_names[host]: fitted["plugin"]
            for host in surveys.keys() & compute
            if (fitted := surveys[host].facts["tcpxo"]) and surveys[host].wanted["tcpxo"]
        },
        shares=shares,
        spank=_spank.plan(head, {host: surveys[host] for host in surveys if host in records}, kept["builds"]),
        drivers_due=any(_node_records.needs_another_look(surveys[host]) for host in surveys.keys() & compute),
        dump_keeper=_shares.server_of(inventory.shared.nccl_dump_root, shares) or first_login_host,
        files=Files(
            [*files.slurm_conf.pairs(), *files.backup],
            files.nodes,
            files.partitions,
            files.cgroup_conf.pairs(),
            files.gres,
            files.topology.lines,
        ),
        plugstack=files.plugstack,
        included=files.included,
        slurm=_daemons.settings(files.slurm_conf, oldest, heads.values()),
        warnings=notices.lines(),
    )


def _miscabled(
    compute: set[str], records: Mapping[str, Record], surveys: Mapping[str, Survey], notices: Problems
) -> dict[str, list[str]]:
    ports = {host: survey.facts["ports"] for host, survey in surveys.items()}
    found = _cabling.faults({host: record for host, record in records.items() if host in compute}, ports)
    for host, lines in found.items():
        notices.add("; ".join(lines), host)
    return found


def refuse_takeover(inventory: Inventory, surveys: Mapping[str, Survey]) -> None:
    """For a head that we have never set up. A new munge key and an empty queue would end every job."""
    if not inventory.shared.manage_slurm or inventory.shared.slurm_allow_job_loss:
        return
    problems = Problems()
    if surveys[inventory.head].facts["controller_active"]:
        return  # munge keeps its key, and the controller's step spares its jobs
    for host in (host for host, survey in surveys.items() if survey.facts["slurmd_active"]):
        problems.add(
            f"slurmd is running, although {inventory.head} has no controller of ours. To bring a lost head back, "
            "run the playbook restore; to start afresh, add -e gpuops_slurm_allow_job_loss=true",
            host,
        )
    problems.refuse()


def _checked_names(inventory: Inventory, records: Mapping[str, Record]) -> dict[str, str]:
    problems = Problems()
    node_names = {}
    for host, record in records.items():
        with problems.of(host):
            node_names[host] = _names.node_name(host, inventory.settings[host], record["hostname"])
    problems.refuse()
    _names.check_unique(records, node_names, problems)
    problems.refuse()
    return node_names
