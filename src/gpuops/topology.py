"""Which nodes share leaf switches or a block, as Slurm knows it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from . import programs, slurm
from .errors import Failure
from .shared import hostlist

DIRECTORIES = (Path("/run/slurm/conf"), Path("/etc/slurm"))  # of a configless host, and of a head
NO_HARDWARE = "gpuops-"  # such as the place of the nodes whose switches are not known


class Topology(NamedTuple):
    place_of: dict[str, str]  # by node; empty for a flat fabric
    is_blocks: bool = False

    def shared_by(self, suspects: Collection[str], among: Collection[str]) -> dict[str, list[str]]:
        """The places where most of `among` are suspects, and two at least. Elsewhere, most must be well."""
        sizes = Counter(self.place_of.get(node) for node in among)
        found: dict[str, list[str]] = {}
        for node in sorted(set(suspects) & set(among) & self.place_of.keys(), key=hostlist.natural_order):
            found.setdefault(self.place_of[node], []).append(node)
        found = {place: nodes for place, nodes in found.items() if nodes[1:] and 2 * len(nodes) > sizes[place]}
        elsewhere = [node for node in among if self.place_of.get(node) not in found]
        return found if 2 * len(set(elsewhere) & set(suspects)) < len(elsewhere) else {}


def parse(shown: str) -> Topology:
    lines = re.findall(r"(?m)^(?:SwitchName=(\S+) Level=0|BlockName=(\S+)) .*?Nodes=(\S+)", shown)
    places = ((switch or block, hostlist.expand(nodes)) for switch, block, nodes in lines)
    real = {node: place for place, nodes in places for node in nodes if not place.startswith(NO_HARDWARE)}
    return Topology(
        {node: place for node, place in real.items() if not node.startswith(NO_HARDWARE)}, "BlockName=" in shown
    )


def load() -> Topology:
    return parse(programs.run("scontrol", "show", "topology", seconds=slurm.SECONDS))


def load_or_flat() -> Topology:
    """For an answer that is right without it."""
    try:
        return load()
    except Failure:
        return Topology({})


def file(name: str) -> str:
    """One of Slurm's; empty if there is none."""
    return next((path.read_text(errors="replace") for its in DIRECTORIES if (path := its / name).exists()), "")


def rails() -> dict[str, dict[str, str]]:
    """On a rail-optimised fabric, one switch of Slurm's stands for a leaf on each rail. Our file says which."""
    lines = re.findall(r"(?m)^# Rails of (\S+): (.*)", file("topology.conf"))
    return {place: dict(re.findall(r"(\S+)=(\S+)", pairs)) for place, pairs in lines}
