"""What Slurm says of a job, asked as the caller, so that PrivateData holds."""

from __future__ import annotations

import re
from typing import NamedTuple

from .. import slurm
from ..errors import Failure


class Entry(NamedTuple):
    id: int
    state: str
    uid: int | None = None
    user: str = ""
    account: str = ""
    partition: str = ""
    nodes: str = ""
    started: float | None = None
    ended: float | None = None
    cpus: int | None = None
    name: str = ""
    label: str = ""  # as Slurm shows it, such as 12_3
    reason: str = ""
    exit: str = ""  # STATUS:SIGNAL
    time_limit: str = ""
    restart: int | None = None  # only the controller knows it
    cancelled_by: int | None = None


_SQUEUE = "JobID,State,UserID,UserName,Account,Partition,NodeList,StartTime,EndTime,NumCPUs,Reason,exit_code,"
_SQUEUE += "TimeLimit,RestartCnt,JobArrayID,Name"
# Flags only stands where the restart count would, which sacct lacks before 24.11.
_SACCT = "JobIDRaw,State,UID,User,Account,Partition,NodeList,Start,End,NCPUS,Reason,ExitCode,Timelimit,Flags,"
_SACCT += "JobID,JobName"
_BEST_FIRST = (("COMPLETED",), ("PENDING",), ("COMPLETING", "CONFIGURING", "RUNNING", "SUSPENDED"), ("CANCELLED",))
NOT_ENDED = ("PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "STOPPED")


def find(name: str) -> list[Entry]:
    """`name` is an id, or a part such as 12_3 or 12+1. The id of an array or of a heterogeneous job gives all parts.

    Fails if the controller does not answer.
    """
    try:
        rows = slurm.table("squeue", "--states=all", "--array", f"--jobs={name}", fields=_SQUEUE.split(","))
    except Failure as failure:
        if "Invalid job id" not in str(failure):
            raise
        rows = []
    # The controller forgets each task of an array on its own.
    accounted = _accounted(name) if not rows or any(row[-2] != row[0] for row in rows) else []
    entries = list({task.label: task for row in (*accounted, *rows) for task in _tasks(_entry(row))}.values())
    if not name.isdecimal():
        return [entry for entry in entries if entry.label == name]
    parts = [entry for entry in entries if re.match(rf"{name}[_+]", entry.label)]
    return parts or [entry for entry in entries if str(entry.id) == name]


def _tasks(entry: Entry) -> list[Entry]:
    """sacct has one row for the tasks that have not started, such as 12_[1-9:2%4]."""
    if not (match := re.fullmatch(r"(\d+)_\[([\d,:-]+)(?:%\d+)?\]", entry.label)):
        return [entry]
    spans = re.findall(r"(\d+)(?:-(\d+))?(?::(\d+))?", match[2])
    numbers = (n for first, last, step in spans for n in range(int(first), int(last or first) + 1, int(step or 1)))
    return [entry._replace(label=f"{match[1]}_{number}") for number in numbers]


def most_telling(entries: list[Entry]) -> Entry:
    """The first part that failed; or else one that runs, or has yet to."""

    def rank(entry: Entry) -> int:
        return next((place for place, states in enumerate(_BEST_FIRST) if entry.state in states), len(_BEST_FIRST))

    return max(entries, key=lambda entry: (rank(entry), -entry.id))


def may_have_run(entry: Entry) -> bool:
    """Of a job that has no nodes now. Once the controller has forgotten it, accounting has a row for each run."""
    return bool(accounted_runs(entry)) if entry.restart is None else entry.restart > 0


def _accounted(name: str, *more: str) -> list[list[str]]:
    return [row for row in slurm.accounted(name, _SACCT, "--allocations", *more) if row[0].isdecimal()]


def _entry(row: list[str]) -> Entry:
    (
        job_id,
        state,
        uid,
        user,
        account,
        partition,
        nodes,
        started,
        ended,
        cpus,
        reason,
        status,
        limit,
        restart,
        label,
        name,
    ) = row

    def number(text: str) -> int | None:
        return int(text) if text.isdecimal() else None

    state, _, canceller = state.partition(" by ")
    nodes = nodes if re.fullmatch(r"[\w.,\[\]-]+", nodes) else ""
    times = number(started) if nodes else None, None if state in NOT_ENDED else number(ended)
    return Entry(
        int(job_id),
        state,
        number(uid),
        user,
        account.replace("(null)", ""),
        partition,
        nodes,
        *times,
        number(cpus),
        name,
        label,
        "" if reason == "None" else reason,
        exit_of(status),
        limit,
        number(restart),
        number(canceller),
    )


def exit_of(status: str) -> str:
    """Some releases of squeue give the status as wait() does."""
    return f"{int(status) >> 8 & 255}:{int(status) & 127}" if status.isdecimal() else status


def accounted_runs(entry: Entry) -> list[Entry]:
    name = entry.label if re.fullmatch(r"\d+_\d+", entry.label) else str(entry.id)
    runs = (run for run in map(_entry, _accounted(name, "--duplicates")) if run.nodes and run.uid == entry.uid)
    return [run for run in runs if run.label == entry.label or not entry.label]
