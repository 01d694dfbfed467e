"""On the head: answers one request about the ledger. systemd starts it for each connection."""

from __future__ import annotations

import contextlib
import pwd
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .. import exchange, period, programs, slurm
from ..errors import Failure
from ..incidents import policy
from ..repair import registry
from . import accounting, collector, ledger, report
from .ledger import Ledger

MAX_REQUEST = 4096
STALE_SECONDS = 600


def main(_: Sequence[str]) -> int:
    return exchange.serve(answer_to, MAX_REQUEST)


def answer_to(uid: int, request: Mapping[str, Any]) -> dict[str, Any]:
    only_uid, since = None if _sees_all(uid) else uid, int(request["since"])
    with ledger.opened() as book:
        if request["request"] == "preempted":
            if book.problem("accounting") in (accounting.ABSENT, accounting.NO_GPUS):
                return {"preempted": None, "missing": []}
            missing = _behind(book, int(time.time()))
            return {"preempted": report.preempted(book, since, only_uid), "missing": missing}
        return _usage(book, request["by"], since, min(int(request["until"]), int(time.time())), only_uid)


def _usage(book: Ledger, by: str, since: int, until: int, only_uid: int | None) -> dict[str, Any]:
    first, last = book.mark(collector.FIRST), book.mark(collector.LAST)
    if not last:
        raise Failure(book.problem("accounting") or "accounting has not been read yet; try again in a minute")
    missing = _behind(book, until)
    if since < first:
        missing.append(f"Jobs are known only from {period.shown(first)} on.")
    notes = [f"Idle time is not measured now. Prometheus: {why}" for why in [book.problem("Prometheus")] if why]
    kept = registry.incidents_since(since)
    missing += kept["damaged"]
    incidents = [incident for own in kept["nodes"].values() for incident in own]
    if not policy.load():
        notes.append("No incidents are kept, so only jobs whose node failed count as lost.")
    return {
        "by": by,
        "since": since,
        "until": (accounted := max(min(until, last), since)),
        "own_rows_only": only_uid is not None,
        "rows": report.rows(book, by, since, accounted, only_uid),
        "cluster": report.cluster(book, since, until, incidents if policy.load() and not kept["damaged"] else None),
        "missing": missing,
        "notes": notes,
    }


def _behind(book: Ledger, until: int) -> list[str]:
    last, problem = book.mark(collector.LAST), book.problem("accounting")
    if last >= until or (not problem and last > until - STALE_SECONDS):
        return []
    known = f"Jobs are known only up to {period.shown(last)}" if last else "No job is known"
    return [f"{known}: {problem or 'gpuops-usage-ledger.timer has not run on the head since'}"]


def _sees_all(uid: int) -> bool:
    """Root, and those whom Slurm knows as an operator or an administrator."""
    if not uid:
        return True
    with contextlib.suppress(Failure, KeyError):
        which = ("user", f"name={pwd.getpwuid(uid).pw_name}", "format=AdminLevel")
        level = programs.run("sacctmgr", "--noheader", "--parsable2", "show", *which, seconds=slurm.SECONDS)
        return level.strip() in ("Operator", "Administrator")
    return False
