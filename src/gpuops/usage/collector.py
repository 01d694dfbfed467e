"""On the head, each minute: adds what Slurm, Prometheus and the incidents say to the ledger."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Sequence

from .. import slurm
from ..errors import Failure
from ..files import DAY
from ..findings import WAIT
from ..incidents import model
from ..jobs.prometheus import Prometheus
from ..repair import registry
from . import accounting, activity, ledger, settings
from .ledger import Ledger

OVERLAP = 600  # a record may reach the database this late
HISTORY_DAYS = 400
SLICE_SECONDS, CATCH_UP_SECONDS, LONGEST_GAP = 300, 20, 300
# The marks: accounting is known between the first two, and is read again from the third.
FIRST, LAST, SETTLED, MEASURED = "accounting from", "accounting until", "accounting settled", "measured until"


def main(_: Sequence[str]) -> int:
    prometheus = settings.prometheus_of(settings.load())
    try:
        with ledger.opened(create=True) as book:
            _read(book, "Slurm", lambda: _fleet(book))
            if _read(book, "accounting", lambda: _runs(book)):
                _read(book, "Prometheus", lambda: _activity(book, prometheus))
                _read(book, "earlier accounting", lambda: _earlier_runs(book))
                _read(book, "incidents", lambda: _hits(book))
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1
    return 0


def _read(book: Ledger, source: str, action: Callable[[], None]) -> bool:
    """A source that fails is read from the same place next time, and the report names it meanwhile."""
    problem = ""
    try:
        action()
    except Failure as failure:
        problem = str(failure)
    if problem != book.problem(source):
        print(f"{source}: {problem or 'answers again'}", file=sys.stderr)
        with book.database:
            book.set_mark(f"problem of {source}", problem)
    return not problem


def _fleet(book: Ledger) -> None:
    nodes = [node for node in slurm.nodes() if node.state != "off"]
    out = sum(node.gpus - node.allocated * (node.state == "draining") for node in nodes if node.is_out)
    with book.database:
        book.add_fleet(int(time.time()), sum(node.gpus for node in nodes), out, LONGEST_GAP)


def _runs(book: Ledger) -> None:
    accounting.require()
    now, is_behind = int(time.time()), accounting.is_behind(was_away=bool(book.problem("accounting")))
    start = min(book.mark(SETTLED) or now, now - OVERLAP)
    while start < now:
        runs = accounting.between(start, end := min(start + DAY, now))
        # Such as a runaway job, to which sacctmgr has given an end in the past.
        if unseen := book.open_runs() - {run[:2] for run in runs}:
            runs += accounting.of_jobs({job for job, _ in unseen})
        with book.database:
            book.add_runs(runs)
            book.close_runs(unseen - {run[:2] for run in runs}, book.mark(LAST))
            book.set_mark(FIRST, book.mark(FIRST) or start)
            book.set_mark(SETTLED, book.mark(SETTLED) or start)
            if not is_behind:
                book.set_mark(LAST, end)
                book.set_mark(SETTLED, end - OVERLAP)
        start = end
    if is_behind:
        raise Failure("the controller has not yet sent all of its records to slurmdbd")


def _earlier_runs(book: Ledger) -> None:
    """From before the ledger began, a little at a time. Quiet times are read in longer strides."""
    deadline, oldest = time.monotonic() + CATCH_UP_SECONDS, int(time.time()) - HISTORY_DAYS * DAY
    stride = DAY
    while (end := book.mark(FIRST)) > oldest and time.monotonic() < deadline:
        runs = accounting.between(start := end - stride, end)
        with book.database:
            book.add_runs(runs)
            book.set_mark(FIRST, start)
        stride = min(2 * stride, 16 * DAY) if len(runs) < 1000 else DAY


def _activity(book: Ledger, prometheus: Prometheus | None) -> None:
    if not prometheus:
        raise Failure("none is set up")
    deadline, last = time.monotonic() + CATCH_UP_SECONDS, book.mark(LAST) - prometheus.lag
    start = max(book.mark(MEASURED) or last - prometheus.interval, last - prometheus.retention_days * DAY)
    while start < last and time.monotonic() < deadline:
        end = min(start - start % SLICE_SECONDS + SLICE_SECONDS, last)
        found = activity.between(prometheus, start, end)
        with book.database:
            for job, (idle, measured) in found.items():
                book.add_activity(job, start, end, idle, measured)
            book.set_mark(MEASURED, start := end)


def _hits(book: Ledger) -> None:
    """A node may tell the head of an incident late, so those of the last week are gone through each time."""
    answer = registry.incidents_since(book.mark("incidents until") - 7 * DAY)
    with book.database:
        for incident in (incident for own in answer["nodes"].values() for incident in own):
            for hit in incident["jobs"]:
                book.note_hit(
                    hit["id"],
                    incident["started"],
                    ledger.MILD if model.remedy(incident["faults"]) == WAIT else ledger.FATAL,
                )
        # Runs that have yet to be read may have been hit.
        if book.mark(FIRST) <= time.time() - HISTORY_DAYS * DAY and not answer["damaged"]:
            book.set_mark("incidents until", book.mark(LAST))
