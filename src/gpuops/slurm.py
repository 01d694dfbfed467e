"""Questions to Slurm's controller about a node or a job."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from . import programs
from .errors import Failure
from .settings import Settings
from .shared import node_states

SECONDS = 15
PLAIN = {"SLURM_TIME_FORMAT": "%s"}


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
    return Node(
        *node_states.parse(state, field(r"^ +Reason=(.*)")),
        gpus=gpus_in(field(r"^ +Gres=(\S+)")),
        cpus=int(field(r" CPUEfctv=(\d+)") or field(r" CPUTot=(\d+)") or 0),
    )


def gpus_in(gres: str) -> int:
    # MIG instances have types such as 1g.10gb, and are no whole GPUs.
    return sum(map(int, re.findall(r"(?:^|,)gpu(?::(?![^:,]*\dg\.)(?:\(null\)|[^:,(]*))?:(\d+)(?=[,(]|$)", gres)))


def table(*command: str, fields: Sequence[str]) -> list[list[str]]:
    """From sinfo or squeue. Names and reasons can hold any character, so the separator is one that nobody can guess."""
    separator = f"|{os.urandom(6).hex()}|"
    form = ",".join(f"{field}:{separator}" for field in fields)
    listing = programs.run(*command, "--all", "--noheader", f"--Format={form}", seconds=SECONDS, env=PLAIN)
    cells = listing.split(separator)[:-1]
    rows = [cells[start : start + len(fields)] for start in range(0, len(cells), len(fields))]
    # A row's first cell comes after a line break, and after any warning that the command printed.
    return [[row[0].rpartition("\n")[2], *row[1:]] for row in rows]


class Listed(NamedTuple):
    """A node as sinfo lists it."""

    name: str
    state: str  # see state_in_a_word
    gpus: int
    allocated: int
    reason: str
    since: int | None  # when the reason was set
    author: str

    @property
    def is_out(self) -> bool:
        return self.state in ("down", "drained", "draining")


def state_in_a_word(complete_state: str) -> str:
    """For a state such as mixed+drain."""
    flags = set(complete_state.lower().split("+"))
    is_broken = "powered_down" in flags and flags & {"down", "drain", "fail"}
    if flags & {"powered_down", "powering_up", "powering_down", "future", "reboot_issued"} and not is_broken:
        return "off"
    if flags & {"drain", "fail"} and not flags & {"invalid_reg"}:
        return "draining" if flags & {"allocated", "mixed", "completing"} else "drained"
    if flags & {"down", "not_responding", "invalid_reg", "error"}:
        return "down"
    return complete_state.lower().partition("+")[0]


def nodes() -> list[Listed]:
    fields = ("NodeList", "StateComplete", "Gres", "GresUsed", "Reason", "TimeStamp", "User")
    found = {}  # a node is listed once per partition
    for name, flags, gres, used, reason, since, author in table("sinfo", "--Node", fields=fields):
        found[name] = listed = Listed(name, state_in_a_word(flags), gpus_in(gres), gpus_in(used), "", None, "")
        # Without accounting, some releases go on showing the reason after a node has been resumed.
        if listed.is_out and reason != "none":
            found[name] = listed._replace(reason=reason, since=int(since) if since.isdecimal() else None, author=author)
    return list(found.values())


def addresses() -> dict[str, str]:
    """Of all nodes that the caller may see."""
    return {row[0]: row[1] for row in table("sinfo", "--Node", fields=("NodeList", "NodeAddr"))}


def forget_callers_defaults() -> None:
    """Those such as SQUEUE_PARTITION would hide jobs and nodes."""
    for name in [name for name in os.environ if name.startswith(("SQUEUE_", "SINFO_", "SACCT_"))]:
        del os.environ[name]


def setting(key: str) -> str:
    found = re.search(rf"^{key} *= *(.*)", programs.run("scontrol", "show", "config", seconds=SECONDS), re.MULTILINE)
    return found[1] if found else ""


def controllers() -> dict[str, str]:
    """Their addresses by name, the first controller first."""
    shown = programs.run("scontrol", "show", "config", seconds=SECONDS)
    found = re.findall(r"(?m)^SlurmctldHost\[\d+\] *= *([^(\s]+)(?:\((\S+)\))?", shown)
    return {name: address or name for name, address in found}


def silent_controllers() -> list[str]:
    return re.findall(r" at (\S+) is DOWN", programs.attempt("scontrol", "ping", seconds=4 * SECONDS).output)


def has_accounting() -> bool:
    return "slurmdbd" in setting("AccountingStorageType")


def hides_jobs() -> bool:
    return "jobs" in setting("PrivateData").split(",")


def update_node(name: str, *settings: str) -> None:
    programs.run("scontrol", "update", f"NodeName={name}", *settings, seconds=SECONDS)


def notify(job_id: int, line: str) -> None:
    """On the job's standard error. scontrol would read 12_3 as 12, which is another task of that array."""
    programs.run("scontrol", "notify", str(job_id), line, seconds=SECONDS)


def gpus_allocated(tres: str) -> int:
    """From a list such as cpu=2,gres/gpu=4,gres/gpu:h100=4. A site may track only the types."""
    counts = dict(re.findall(r"(?:^|,)gres/gpu(:[^=,]*)?=(\d+)", tres))
    return int(counts[""]) if "" in counts else sum(map(int, counts.values()))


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


def accounted(job: str, fields: str, *options: str) -> list[list[str]]:
    """The job's rows in sacct; none without accounting. Only the last field may hold a "|"."""
    arguments = ("--noheader", "--parsable2", f"--jobs={job}", f"--format={fields}", *options)
    result = programs.attempt("sacct", *arguments, seconds=SECONDS, env={**PLAIN, "SLURM_BITSTR_LEN": "0"})
    count = len(fields.split(","))
    rows = (line.split("|", count - 1) for line in result.output.splitlines() if not result.status)
    return [row for row in rows if len(row) == count]
