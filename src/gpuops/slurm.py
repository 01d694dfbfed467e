"""Questions to Slurm's controller about a node or a job."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from . import programs
from .errors import Failure
from .settings import Settings

SECONDS = 15


class Node(NamedTuple):
    states: frozenset[str]
    reason: str
    gpus: int
    cpus: int


def node_name(settings: Settings) -> str:
    return os.environ.get("SLURMD_NODENAME") or settings.node_name or os.uname().nodename.partition(".")[0]


def node(name: str) -> Node:
    return parse_node(programs.run("scontrol", "--all", "show", "node", name, seconds=SECONDS))


def parse_node(shown: str) -> Node:
    def field(pattern: str) -> str:
        match = re.search(pattern, shown, re.MULTILINE)
        return match[1] if match else ""

    if not (state := field(r"^ +State=(\S+)")):
        raise Failure(f"scontrol did not describe the node: {shown[:200]}")
    # MIG instances have types such as 1g.10gb, and are no whole GPUs.
    counts = re.findall(r"(?:^|,)gpu(?::(?![^:,]*\dg\.)[^:,(]*)?:(\d+)(?=[,(]|$)", field(r"^ +Gres=(\S+)"))
    states = frozenset(state.replace("*", "+NOT_RESPONDING").split("+"))
    # Without accounting, some releases go on showing the reason after a node has been resumed.
    reason = field(r"^ +Reason=(.*?) *$") if states & {"DRAIN", "DOWN", "FAIL"} else ""
    return Node(
        states=states,
        reason=re.sub(r" \[[^\s\]]*@[^\s\]]*\]$", "", reason),
        gpus=sum(map(int, counts)),
        cpus=int(field(r" CPUEfctv=(\d+)") or field(r" CPUTot=(\d+)") or 0),
    )


def update_node(name: str, *settings: str) -> None:
    programs.run("scontrol", "update", f"NodeName={name}", *settings, seconds=SECONDS)


def jobs_on(name: str) -> set[int]:
    listing = programs.run("squeue", "--all", "--noheader", f"--nodelist={name}", "--format=%A", seconds=SECONDS)
    return {int(line) for line in listing.splitlines() if line.strip().isdecimal()}


def job_owner(job_id: int) -> int | None:
    """From the controller, or from accounting once the controller has forgotten the job."""
    for command in (("squeue", "--states=all", "--format=%U"), ("sacct", "--allocations", "--format=UID")):
        result = programs.attempt(*command, "--noheader", f"--jobs={job_id}", seconds=SECONDS)
        if not result.status and (found := re.match(r"\s*(\d+)\s", result.output)):
            return int(found[1])
    return None
