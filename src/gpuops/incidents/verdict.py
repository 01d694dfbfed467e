"""Whether a job that a fault has hit is requeued, and what it is told. These functions only look at their arguments."""

from __future__ import annotations

import re
from typing import NamedTuple

MAX_MOVES = 3
# While its epilogs run a job only shows as COMPLETING. Slurm gives these reasons to one that failed by itself, and
# none of them to one that was cancelled, was preempted or ran out of time.
FAILED_BY_ITSELF = ("NonZeroExitCode", "RaisedSignal", "JobLaunchFailure")
# Slurm does not count our requeues, so the job's AdminComment lists the runs that were moved.
_MOVED = re.compile(r"gpuops-moved=([\d,]+)")


class Queued(NamedTuple):
    name: str  # as scontrol takes it
    state: str
    reason: str
    is_batch: bool
    may_requeue: bool
    restart: int
    comment: str
    admin_comment: str
    uid: int
    gid: int


def _moved_runs(job: Queued) -> set[int]:
    return {int(run) for found in _MOVED.findall(job.admin_comment) for run in found.split(",") if run}


def with_this_move(job: Queued) -> str:
    """The new AdminComment. Several nodes of one job may write it, and all write the same."""
    runs = ",".join(map(str, sorted({*_moved_runs(job), job.restart})))
    return f"{_MOVED.sub('', job.admin_comment).strip()} gpuops-moved={runs}".strip()


def obstacle(job: Queued, requeue: str) -> str:
    """Why the job is never moved; "" if it may be."""
    if requeue == "never":
        return "this site has switched that off"
    if not job.is_batch:
        return "it is not a batch job"
    if not job.may_requeue:
        return "it has --no-requeue"
    return f"it has been moved {MAX_MOVES} times" if len(_moved_runs(job) - {job.restart}) >= MAX_MOVES else ""


def is_moved_now(job: Queued, requeue: str) -> bool:
    if obstacle(job, requeue):
        return False
    if job.state == "RUNNING":
        return requeue == "running" or "autoresume" in {
            word.strip(".") for word in re.split(r"[\s,;]+", job.comment.lower())
        }
    return job.state == "COMPLETING" and job.reason.startswith(FAILED_BY_ITSELF)


def what_happens(job: Queued, requeue: str) -> str:
    if is_moved_now(job, requeue):
        return "This job is requeued now, and starts again on healthy nodes."
    if why := obstacle(job, requeue):
        return f"This job will not be requeued, because {why}."
    if job.state == "RUNNING":
        return "If this job fails, it is requeued and starts again on healthy nodes."
    return "This job has ended."
