"""topology.conf: a tree of leaf switches, or the blocks of NVLink domains. Every compute node is in it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ....module_utils._components._records import Record
from ....module_utils._components._slurm import syntax
from ....module_utils._components._slurm.release import Release
from ....module_utils._shared import hostlist
from ....module_utils._shared.errors import Failure
from ..._model._inventory import Inventory
from ..._model._problems import Problems
from ..._model._slurm_values import Values
from .. import _cabling

# gpuops.topology knows that these stand for no hardware.
ROOT, UNPLACED, FILLER = "gpuops-root", "gpuops-unplaced", "gpuops-filler"
FIRST_WITH_BLOCKS, FIRST_WITH_LARGER_BLOCKS, FIRST_WITH_IMEX, FIRST_WITH_SHORT_BLOCKS = (
    (23, 11),
    (24, 5),
    (24, 5),
    (25, 5),
)


@dataclass(frozen=True)
class Topology:
    lines: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)  # for slurm.conf
    nodes: list[str] = field(default_factory=list)  # further lines for slurm.conf
    leaf_of: dict[str, str] = field(default_factory=dict)  # by host


def is_the_sites(inventory: Inventory, key: str) -> bool:
    lines = syntax.settings("\n".join(inventory.shared.slurm_conf_lines))
    return key in Values(inventory.shared.slurm_conf) or key.lower() in lines


def build(
    inventory: Inventory, records: Mapping[str, Record], names: Mapping[str, str], oldest: Release, notices: Problems
) -> Topology:
    """`records` are those of the compute nodes."""
    given = {host: path for host in records if (path := inventory.settings[host].topology_switches)}
    groups = _cabling.groups({host: record for host, record in records.items() if host not in given})
    paths = {**{host: [group.name] for group in groups for host in group.hosts}, **given}
    leaf_of = {host: path[0] for host, path in paths.items()}
    domains = _domains(records)
    if domains and oldest < FIRST_WITH_IMEX:
        lacking = "IMEX is" if oldest >= FIRST_WITH_BLOCKS else "blocks and IMEX are"
        notices.add(
            f"nodes share NVLink domains, but {lacking} not set up; Slurm 24.05 or later has all that this takes"
        )
    rails = [f"# Rails of {group.name}: {' '.join(map('='.join, group.rails.items()))}" for group in groups]
    if not domains or oldest < FIRST_WITH_BLOCKS:
        if len(set(leaf_of.values())) < 2:
            return Topology()
        return Topology([*rails, *_tree(paths, records, names)], {"TopologyPlugin": "topology/tree"}, leaf_of=leaf_of)
    lines, nodes = _blocks(domains, records, names, oldest)
    with_imex = inventory.shared.imex_state == inventory.shared.job_hooks_state == "present"
    with_imex &= oldest >= FIRST_WITH_IMEX and not is_the_sites(inventory, "SwitchType")
    return Topology(
        lines=lines,
        settings={"TopologyPlugin": "topology/block", **({"SwitchType": "switch/nvidia_imex"} if with_imex else {})},
        nodes=nodes,
        leaf_of=leaf_of,
    )


def _tree(paths: Mapping[str, list[str]], records: Mapping[str, Record], names: Mapping[str, str]) -> list[str]:
    nodes: dict[str, list[str]] = {}
    parents: dict[str, str] = {}
    for host in sorted(records, key=hostlist.natural_order):
        path = paths.get(host, [UNPLACED])
        nodes.setdefault(path[0], []).append(names[host])
        for switch, parent in zip(path, [*path[1:], ROOT]):
            if parents.setdefault(switch, parent) != parent:
                raise Failure(f"gpuops_topology_switches of {host} gives {switch} another parent than it has elsewhere")
    children: dict[str, list[str]] = {}
    for switch, parent in parents.items():
        children.setdefault(parent, []).append(switch)
    for switch in nodes.keys() & children.keys():
        raise Failure(f"gpuops_topology_switches puts both nodes and switches under {switch}, which Slurm cannot do")
    return [
        *(f"SwitchName={switch} Nodes={hostlist.summary(own)}" for switch, own in nodes.items()),
        *(f"SwitchName={switch} Switches={','.join(own)}" for switch, own in children.items()),
    ]


def _domains(records: Mapping[str, Record]) -> dict[str, list[str]]:
    """None unless one of them has several nodes."""
    found: dict[str, list[str]] = {}
    for host in sorted(records, key=hostlist.natural_order):
        if clique := records[host].get("clique"):
            found.setdefault(clique, []).append(host)
    return found if any(hosts[1:] for hosts in found.values()) else {}


def _blocks(
    domains: Mapping[str, list[str]], records: Mapping[str, Record], names: Mapping[str, str], oldest: Release
) -> tuple[list[str], list[str]]:
    """A short block would stop an older controller, so it is filled up with nodes that do not exist."""
    size = max(map(len, domains.values()))
    # After its first node, since the UUID would tell a person nothing.
    blocks = {f"nvlink-{names[hosts[0]]}": [names[host] for host in hosts] for hosts in domains.values()}
    others = sorted((names[host] for host in records if not records[host].get("clique")), key=hostlist.natural_order)
    step = max(len(others), 1) if oldest >= FIRST_WITH_LARGER_BLOCKS else size
    blocks.update(
        {f"{UNPLACED}{start // step + 1}": others[start : start + step] for start in range(0, len(others), step)}
    )
    fillers: list[str] = []
    for nodes in blocks.values() if oldest < FIRST_WITH_SHORT_BLOCKS else ():
        more = [f"{FILLER}{len(fillers) + number + 1}" for number in range(size - len(nodes))]
        fillers += more
        nodes += more
    lines = [f"BlockName={name} Nodes={hostlist.summary(nodes)}" for name, nodes in blocks.items()]
    return [*lines, f"BlockSizes={size}"], [f"NodeName={hostlist.summary(fillers)} State=FUTURE"] * bool(fillers)
