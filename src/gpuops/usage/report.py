"""The figures of a period, from the ledger and the incidents."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..incidents import model
from ..incidents.model import Incident
from .ledger import FATAL, Ledger

GROUPINGS = ("user", "account", "partition")
HOUR = 3600
MAX_PREEMPTED = 1000
_HELD = "gpus * (min(ended, :until) - max(started, :since))"
# We cannot know of checkpoints, so all of a run counts that a fault has ended.
_LOST = (
    "state = 'NODE_FAIL' OR (hit AND state IN ('FAILED', 'REQUEUED')) "
    f"OR (hit = {FATAL} AND state IN ('TIMEOUT', 'DEADLINE', 'CANCELLED'))"
)


def _within(column: str) -> str:
    """A run that the period cuts is summed from its slices."""
    part = "max(min(slices.ended, :until) - max(slices.started, :since), 0) * 1.0 / (slices.ended - slices.started)"
    cut = f"(SELECT total(slices.{column} * {part}) FROM slices WHERE run = runs.id AND slices.started < :until)"
    return f"CASE WHEN started >= :since AND ended <= :until THEN {column} ELSE {cut} END"


def rows(book: Ledger, by: str, since: int, until: int, only_uid: int | None) -> list[dict[str, Any]]:
    """The largest first."""
    name = GROUPINGS[GROUPINGS.index(by)]
    query = f"""
        SELECT {name}, total({_HELD}), total({_within("idle")}), total({_within("measured")}),
            total(CASE WHEN {_LOST} THEN {_HELD} END), count(*)
        FROM runs WHERE ended > :since AND started < :until AND (:uid IS NULL OR uid = :uid)
        GROUP BY 1 ORDER BY 2 DESC, 1"""
    found = book.database.execute(query, {"since": since, "until": until, "uid": only_uid}) if since < until else ()
    return [_row(*values) for values in found]


def _row(name: str, held: float, idle: float, measured: float, lost: float, runs: int) -> dict[str, Any]:
    seconds = {
        "gpu_hours": held,
        "idle_gpu_hours": min(idle, held),
        "lost_gpu_hours": lost,
        "unmeasured_gpu_hours": max(held - measured, 0),
    }
    return {"name": name, **{key: round(value / HOUR, 6) for key, value in seconds.items()}, "runs": runs}


def preempted(book: Ledger, since: int, only_uid: int | None) -> dict[str, Any]:
    query = "SELECT job, user, ended FROM runs WHERE ended >= :since AND state = 'PREEMPTED' "
    query += "AND (:uid IS NULL OR uid = :uid) ORDER BY ended DESC"
    found = book.database.execute(query, {"since": since, "uid": only_uid}).fetchall()
    return {"count": len(found), "jobs": [dict(zip(("job", "user", "time"), row)) for row in found[:MAX_PREEMPTED]]}


def cluster(book: Ledger, since: int, until: int, incidents: Iterable[Incident] | None) -> dict[str, Any]:
    """Without `incidents`, none are kept, or some cannot be read."""
    span = "(min(ended, :until) - max(started, :since))"
    measured, total, out = book.database.execute(
        f"SELECT total({span}), total(gpus * {span}), total(out * {span}) FROM fleet "
        "WHERE ended > :since AND started < :until",
        {"since": since, "until": until},
    ).fetchone()
    (first,) = book.database.execute("SELECT min(started) FROM fleet").fetchone()
    watched = max(since, first or until)  # before that, faults may have gone unrecorded
    real = [its for its in incidents or () if its["outcome"] != model.MERGED]
    faults = sum(watched <= its["started"] < until for its in real)
    repairs = [its["ended"] - its["started"] for its in real if its["ended"] and since <= its["ended"] < until]
    return {
        "availability": round(1 - out / total, 6) if total else None,
        "measured_hours": round(measured / HOUR, 6),
        "faults": None if incidents is None or watched >= until else faults,
        "mean_hours_between_faults": round((until - watched) / faults / HOUR, 6) if faults else None,
        "mean_hours_to_repair": round(sum(repairs) / len(repairs) / HOUR, 6) if repairs else None,
    }
