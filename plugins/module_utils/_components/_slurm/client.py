"""Questions to the running controller."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..._shared import hostlist, node_states, placement
from ..._system._commands import attempt, complaint, run


class Node(NamedTuple):
    states: frozenset[str]
    slurmd_started: str
    reason: str

    @property
    def invalid(self) -> bool:
        """It registered with less than slurm.conf promises."""
        return "INVALID_REG" in self.states

    @property
    def registered(self) -> bool:
        return self.slurmd_started != "None" and not self.states & {"UNKNOWN", "NOT_RESPONDING"}


def controller_problem(env: Mapping[str, str] | None = None) -> str:
    """Why the controller does not answer, or "" if it does."""
    result = attempt("scontrol", "ping", timeout=30, env=env)
    return "" if " is UP" in result.stdout else complaint(result)


def nodes(name: str = "") -> dict[str, Node]:
    return parse_nodes(run("scontrol", "--all", "--oneliner", "show", "node", *filter(None, [name])))


def parse_nodes(listing: str) -> dict[str, Node]:
    found = {}
    for line in listing.splitlines():
        fields, _, reason = line.partition(" Reason=")
        match = re.match(r"NodeName=(\S+) .*? State=(\S+) .*? SlurmdStartTime=(\S+)", fields)
        if match:
            states, reason = node_states.parse(match[2], reason)
            found[match[1]] = Node(states, match[3], reason)
    return found


def versions() -> dict[str, str]:
    """Of the nodes that have registered; none if the controller does not answer."""
    listing = attempt("sinfo", "--all", "--Node", "--noheader", "--format=%N %v").stdout
    return dict(re.findall(r"(?m)^(\S+) (\d\d\.\d\d\S*)", listing))


def placements() -> dict[str, placement.Placement]:
    """What booted nodes have reported; nothing if the controller does not answer."""
    listing = attempt("scontrol", "--all", "--oneliner", "show", "node").stdout
    extras = re.findall(r"(?m)^NodeName=(\S+) .* Extra=(\S+)", listing)
    return {name: found for name, text in extras if (found := placement.from_report(text))}


def controllers_up() -> list[bool]:
    """The first controller comes first. One that stands by is up too."""
    return [word == "UP" for word in re.findall(r"(?m) is (UP|DOWN)$", attempt("scontrol", "ping").stdout)]


def unreadable(conf: Path) -> str:
    """What Slurm's commands say against this slurm.conf, or "". It takes no controller."""
    result = attempt("scontrol", "show", "hostnames", "a", env={"SLURM_CONF": str(conf)}, timeout=10)
    return complaint(result) if result.returncode else ""


def jobs() -> dict[str, list[str]]:
    """The nodes of every job that has not ended; none for a pending one."""
    rows = (line.partition(" ") for line in run("squeue", "--all", "--noheader", "--format=%A %N").splitlines())
    return {job: hostlist.expand(names) for job, _, names in rows}


def busy_partitions() -> set[str]:
    return set(re.findall(r"[^\s,]+", run("squeue", "--all", "--noheader", "--format=%P")))


def setting(key: str) -> str:
    """Empty if the controller does not answer."""
    found = re.search(rf"(?m)^{key} *= *(.*)", attempt("scontrol", "show", "config").stdout)
    return found[1] if found else ""


def next_job_id() -> int:
    return int(setting("NEXT_JOB_ID") or 0)
