"""This node's incidents, as metrics."""

from __future__ import annotations

import time
from collections.abc import Sequence

from .. import state
from ..findings import WAIT
from ..incidents import model
from ..incidents.model import Incident
from ..incidents.policy import Policy
from ..monitoring.textfile import Metrics
from . import ladder


def publish(incidents: Sequence[Incident], rules: Policy) -> None:
    metrics, now = Metrics(), time.time()
    metrics.add("repair_watched_timestamp_seconds", int(now))
    metrics.add("week_jobs_moved", 0)
    for incident in (its for its in incidents if its["started"] > now - ladder.WEEK and its["outcome"] != model.MERGED):
        outcome = incident["outcome"] or "open"
        metrics.add("week_incidents", 1, outcome=outcome)
        metrics.add("week_incident_seconds", round((incident["ended"] or now) - incident["started"]), outcome=outcome)
        metrics.add("week_jobs_moved", sum(bool(hit["moved"]) for hit in incident["jobs"]))
    if current := model.current(incidents):
        fault = model.headline(current)
        given_up = bool(current["steps"]) and current["steps"][-1]["name"] == ladder.STOP
        metrics.add("incident", 1, fault=fault, next=current["next"], given_up=str(given_up).lower())
        faults = [its["time"] for its in current["faults"] if its["remedy"] != WAIT]
        if faults and now > min(faults) + rules.blocked_seconds:
            for hit in (hit for hit in current["jobs"] if hit["id"] in state.job_ids()):
                metrics.add("repair_blocked", 1, job_id=hit["id"], fault=hit["fault"])
    metrics.publish("repair")
