"""The runs of jobs with GPUs, from sacct."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator

from .. import programs, slurm
from ..errors import Failure
from ..shared.subprocesses import MAX_OUTPUT
from .ledger import OPEN, Run

SECONDS = 300
# An account's name comes last, since it can hold the separator.
FIELDS = (
    "JobIDRaw",
    "Submit",
    "Start",
    "End",
    "ElapsedRaw",
    "State",
    "AllocTRES",
    "UID",
    "User",
    "Partition",
    "Account",
)
ABSENT = "this cluster has no accounting; set gpuops_accounting_state=present"
NO_GPUS = "accounting does not count GPUs; add gres/gpu to AccountingStorageTRES"
JOBS_AT_ONCE = 500
SMALL_BACKLOG = 100


def require() -> None:
    if not slurm.has_accounting():
        raise Failure(ABSENT)
    if not re.search(r"gres/gpu(:|,|$)", slurm.setting("AccountingStorageTRES")):
        raise Failure(NO_GPUS)


def is_behind(*, was_away: bool) -> bool:
    """The controller keeps its records while slurmdbd is away, and sends them later."""
    waiting = re.search(r"DBD Agent queue size: *(\d+)", programs.run("sdiag", seconds=slurm.SECONDS))
    return bool(waiting and int(waiting[1]) > (0 if was_away else SMALL_BACKLOG))


def between(start: int, end: int) -> list[Run]:
    """Whole, and not cut to these times."""
    listing = _sacct("--state=RUNNING", f"--starttime={_utc(start)}", f"--endtime={_utc(end)}")
    if len(listing.encode()) < MAX_OUTPUT or end - start < 2:
        return list(parse(listing))
    return [*between(start, middle := (start + end) // 2), *between(middle, end)]


def of_jobs(jobs: Iterable[int]) -> Iterator[Run]:
    ids = list(map(str, sorted(jobs)))
    for first in range(0, len(ids), JOBS_AT_ONCE):
        yield from parse(_sacct(f"--jobs={','.join(ids[first : first + JOBS_AT_ONCE])}"))


def _utc(at: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at))


def _sacct(*which: str) -> str:
    options = ("--allusers", "--allocations", "--duplicates", "--local", "--noconvert", "--noheader", "--parsable2")
    form = f"--format={','.join(FIELDS)}"
    # In UTC, since sacct reads only local times, and one hour a year has two meanings there.
    result = programs.attempt("sacct", *options, *which, form, seconds=SECONDS, env={**slurm.PLAIN, "TZ": "UTC"})
    if result.status or "sacct: error:" in result.output:
        raise Failure(f"sacct: {result.complaint}")
    return result.output


def parse(listing: str) -> Iterator[Run]:
    for row in (line.split("|", len(FIELDS) - 1) for line in listing.splitlines()):
        if len(row) != len(FIELDS) or not all(map(str.isdecimal, (*row[:3], row[4], row[7]))):
            continue  # a warning, or a job that never started
        job, submitted, start, end, elapsed, state, tres, uid, user, partition, account = row
        if gpus := slurm.gpus_allocated(tres):
            ended = max(int(end), int(start)) if end.isdecimal() else OPEN
            # While a job runs, sacct's clock and ours differ by the time that sacct took.
            held, slack = (ended - int(start), 0) if ended < OPEN else (int(time.time()) - int(start), SECONDS)
            awake = int(elapsed) / held if held > int(elapsed) + slack else 1
            owner = int(uid), user or uid, account, partition
            yield Run(int(job), int(submitted), int(start), ended, gpus * awake, state.partition(" ")[0], *owner)
