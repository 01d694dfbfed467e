"""Gathers the evidence that a job has left in files: its dumps and its standard error."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from ... import errors_in_output, output
from ...errors import BadInput, Failure
from ...errors_in_output import Error
from ...text import GZIP, plural, read
from .. import dumps
from ..flight import reader
from . import ranks, verdict
from .verdict import Answer, Evidence

MAX_LOG_MB, MAX_LOGS_BYTES = 256, 2 << 30
_DUMP_NAME = re.compile(r"(?:rank_|trace_?)\d+(?:\.json|\.pkl|\.pickle)?(?:\.gz)?$")
_BINARY = re.compile(rb"[\x01-\x06]")  # not NUL, which NFS leaves in an output that several nodes write
_OWN_LOG = re.compile(r"rank[-_.]?(\d{1,7})(?!\d)")


def judge(
    places: list[Path],
    errors: list[Error] | None = None,
    missing: list[str] | None = None,
    since: float = 0,
    *,
    hung: bool = False,
    failed_at: float | None = None,
) -> Answer:
    """Without `errors`, every text file here is read as the job's output. Files before `since` are another run's."""
    whole = set(dumps.find(places).flights)
    files = [
        path for place in places for path in dumps.files_under(place) if not since or path.lstat().st_mtime >= since
    ]
    named = {
        path: origin
        for path in files
        if (path in whole or _DUMP_NAME.search(path.name)) and (origin := reader.origin_of(path))
    }
    missing = list(missing or ())
    if errors is None:
        errors = _errors([path for path in files if path not in named and path not in whole], missing)
        if not named and not errors:
            raise BadInput(f"{places[0]} holds no Flight Recorder dump, and no output with an error")
    readable = [path for path in named if path in whole]
    digests = dict(zip(readable, reader.digests(readable, ranks.digest, ranks.LAST_ENTRIES)))
    programs: dict[str, Evidence] = defaultdict(
        lambda: Evidence(errors=errors, missing=missing, hung=hung, failed_at=failed_at)
    )
    mixed = set()
    for path in sorted(named, key=lambda path: (path.stat().st_mtime, path)):
        step, origin = dumps.step_of(str(path.parent)), named[path]
        evidence = programs[step]
        before = evidence.origins.get(origin.rank, origin)
        if before[:3] != origin[:3] or (before.launcher and origin.launcher and before.launcher != origin.launcher):
            mixed.add(step)
        evidence.origins[origin.rank] = origin._replace(pid=origin.pid or before.pid)
        if digest := digests.get(path):
            rank = ranks.from_digest(origin, digest, path.stat().st_mtime)
            if rank.last_activity >= evidence.ranks.get(origin.rank, rank).last_activity:
                evidence.ranks[origin.rank] = rank
    if len(programs) > 1:
        missing.append(f"Of {plural(len(programs), 'step')} with dumps, only the last is judged.")
    step = max(
        programs, key=lambda step: max([0, *(rank.last_activity for rank in programs[step].ranks.values())]), default=""
    )
    if step in mixed:
        return verdict.judge(Evidence(missing=[*missing, "Several programs wrote dumps for the same ranks."]))
    return verdict.judge(_without_stale_dumps(programs[step]))


def _without_stale_dumps(evidence: Evidence) -> Evidence:
    """A dump that was asked for earlier, or is left from an earlier run, would make its rank look stuck."""
    newest = max(evidence.ranks.values(), key=lambda rank: rank.last_activity, default=None)
    failed = evidence.having(errors_in_output.TIMEOUT, errors_in_output.PEER_GONE) or errors_in_output.own_errors(
        evidence.errors
    )
    if not newest or not failed:
        return evidence
    for number, rank in list(evidence.ranks.items()):
        asked_earlier = (
            rank.origin.pid and not newest.origin.pid and rank.last_activity + rank.quiet < newest.last_activity + 1
        )
        left_over = newest.last_activity - rank.last_activity > max(
            2 * newest.longest_pause, 60
        ) and not _shares_a_collective(rank, newest)
        if asked_earlier or left_over or (rank.origin.pid and rank.was_moving):
            del evidence.ranks[number]
    return evidence


def _shares_a_collective(rank: ranks.Rank, newest: ranks.Rank) -> bool:
    """Whether it got as far as the last collective that the other has finished."""
    done = [
        its
        for its in newest.operations
        if its.state == ranks.COMPLETED and not its.is_message and its.group in rank.collectives
    ]
    return not done or done[-1].number in rank.collectives[done[-1].group]


def _errors(paths: list[Path], missing: list[str]) -> list[Error]:
    found: list[Error] = []
    budget = MAX_LOGS_BYTES
    # A launcher's summary comes after what its ranks said.
    for path in sorted(filter(Path.is_file, paths), key=lambda path: not _OWN_LOG.search(path.name)):
        try:
            with path.open("rb") as file:
                start = file.read(4096)
            if start.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise BadInput(f"{path} is in UTF-16; save it as UTF-8")
            if not start.startswith(GZIP) and _BINARY.search(start):
                continue
            if (budget := budget - min(path.stat().st_size, output.MAX_BYTES)) < 0:
                raise BadInput(
                    f"{path.parent} holds more than {MAX_LOGS_BYTES >> 30} GB of text; name one job's directory"
                )
            lines = (
                read(str(path), MAX_LOG_MB, is_log=True).splitlines()
                if start.startswith(GZIP)
                else output.lines_of(str(path), {}, {})
            )
        except BadInput:
            raise
        except (OSError, Failure) as error:
            missing.append(f"{path} could not be read: {getattr(error, 'strerror', error)}.")
            continue
        own = _OWN_LOG.search(path.name)
        found += errors_in_output.scan(lines, int(own[1]) if own else None)
    return found
