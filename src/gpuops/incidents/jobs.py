"""Tells a job of the fault that hit it, and requeues it. Its files are touched only as its user."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from .. import output, programs, slurm
from ..errors import Failure
from ..text import printable
from . import history, model, verdict
from .policy import Policy
from .verdict import Queued

FILE_SECONDS = 120
DELIVERY_SECONDS = 30  # Slurm may not have delivered a message to a job that ended this soon afterwards
TAIL_BYTES = 16 << 20
_FIELDS = ("JobID", "HetJobID", "JobArrayID", "State", "Reason", "BatchFlag", "Requeue", "RestartCnt")


def attend(record: Mapping[str, Any], policy: Policy, *, has_ended: bool) -> str | None:
    """For the job of this record. The caller holds the job's lock. Returns what was done."""
    which = record["job"], record["restart"], record["started"]
    hit = model.hit_of(history.load(), *which)
    if not hit or hit["moved"] or (hit["told"] and not has_ended):
        return None
    job = _queued(record["job"])
    if not job or (job.state == "RUNNING") == has_ended:
        return None

    def mark(what: Literal["told", "moved"]) -> None:
        with history.updated() as incidents:
            if stored := model.hit_of(incidents, *which):
                stored[what] = stored[what] or time.time()

    news = printable(
        f"gpuops: hardware fault on {record['node']}, in run {record['restart'] + 1} of job {job.name}: {hit['fault']}."
    )
    line = f"{news} {verdict.what_happens(job, policy.requeue)}"
    moves = job.restart == record["restart"] and verdict.is_moved_now(job, policy.requeue)
    problem = ""
    try:
        if not has_ended and not moves:
            _as_user(job, lambda: slurm.notify(int(job.name) if job.name.isdecimal() else record["job"], line))
        elif job.is_batch and time.time() < (hit["told"] or time.time()) + DELIVERY_SECONDS:
            _as_user(job, lambda: _append_unless_there(_output_files(job)[-1], news, line))
    except Failure as failure:
        problem = f", but could not tell it: {failure}"
    if moves:
        _requeue(job)
        mark("moved")
    mark("told")
    return f"{'requeued' if moves else 'did not requeue'} job {job.name} after {hit['fault']}{problem}"


def _queued(job_id: int) -> Queued | None:
    """A heterogeneous job is dealt with through its first part."""
    fields = (*_FIELDS, "Comment", "admin_comment", "UserID", "GroupID")
    for number, leader, name, state, reason, batch, requeue, restart, comment, note, uid, gid in slurm.table(
        "squeue", "--states=all", f"--jobs={job_id}", fields=fields
    ):
        if number != str(job_id):  # the number of an array's last task also stands for the whole array
            continue
        in_parts = leader.isdecimal() and leader != "0"
        if in_parts and leader != number:
            first = _queued(int(leader))
            # Its own epilogs may be over before those of this part.
            return first._replace(state=state) if first and (first.state, state) == ("FAILED", "COMPLETING") else first
        flags, note = (batch != "0", requeue != "0"), "" if note == "(null)" else note
        return Queued(
            number if in_parts else name, state, reason, *flags, int(restart), comment, note, int(uid), int(gid)
        )
    return None


def _requeue(job: Queued) -> None:
    if slurm.setting("JobFileAppend") not in ("1", "Yes"):
        try:
            _as_user(job, lambda: _copy_output(job))
        except Failure as failure:
            raise Failure(f"job {job.name} is not requeued, since that would erase its output: {failure}") from failure
    answer = programs.attempt("scontrol", "requeue", job.name, seconds=slurm.SECONDS)
    if answer.status and "pending execution" not in answer.output:  # another of its nodes was quicker
        raise Failure(f"scontrol requeue {job.name}: {answer.complaint}")
    # Only now, since a job that has ended cannot be changed. It does not start again before this node's epilog is over.
    comment = f"AdminComment={verdict.with_this_move(job)}"
    programs.run("scontrol", "update", f"JobId={job.name}", comment, seconds=slurm.SECONDS)


def _as_user(job: Queued, action: Callable[[], object]) -> None:
    output.as_user(job.uid, job.gid, action, FILE_SECONDS)


def _output_files(job: Queued) -> list[Path]:
    if not (paths := output.paths_of(job.name)):
        raise Failure("Slurm names no output file")
    return list(map(Path, paths))


def _append_unless_there(path: Path, news: str, line: str) -> None:
    if not path.is_file():
        raise Failure(f"{path} is not a file on this node")
    with path.open("a+b") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        tail = file.read(TAIL_BYTES)
        if news.encode() not in tail:
            file.write(b"\n" * (tail[-1:] not in b"\n") + f"{line}\n".encode())


def _copy_output(job: Queued) -> None:
    """Without JobFileAppend, the next run truncates the files."""
    for path in set(_output_files(job)) - {Path(os.devnull)}:
        shutil.copy(path, f"{path}.run{job.restart}")
