"""What Slurm says of a job, asked as the caller, so that PrivateData holds."""

from __future__ import annotations

import re
from typing import NamedTuple

from .. import programs, slurm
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


_SQUEUE = "JobID,State,UserID,UserName,Account,Partition,NodeList,StartTime,EndTime,NumCPUs,Name"
_SACCT = "JobIDRaw,State,UID,User,Account,Partition,NodeList,Start,End,NCPUS,JobName"
NOT_ENDED = ("PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "STOPPED")


def find(name: str) -> Entry | None:
    """`name` is an id, or an array's task such as 12_3. Fails if the controller does not answer."""
    try:
        rows = slurm.table("squeue", "--states=all", f"--jobs={name}", fields=_SQUEUE.split(","))
    except Failure as failure:
        if "Invalid job id" not in str(failure):
            raise
        rows = []
    # An array's own id also brings its tasks.
    entries = [_entry(row) for row in rows or _accounted(name)]
    return next((entry for entry in entries if "_" in name or str(entry.id) == name), None)


def _accounted(name: str) -> list[list[str]]:
    fields = _SACCT.split(",")
    options = ("--allocations", "--noheader", "--parsable2", f"--jobs={name}", f"--format={_SACCT}")
    result = programs.attempt("sacct", *options, seconds=slurm.SECONDS, env=slurm.PLAIN)
    rows = (line.split("|", len(fields) - 1) for line in result.output.splitlines() if not result.status)
    return [row for row in rows if len(row) == len(fields) and row[0].isdecimal()]


def _entry(row: list[str]) -> Entry:
    job_id, state, uid, user, account, partition, nodes, started, ended, cpus, name = row

    def number(text: str) -> int | None:
        return int(text) if text.isdecimal() else None

    state = state.partition(" ")[0]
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
    )
