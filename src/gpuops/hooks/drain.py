"""Drains and resumes this node, and leaves an administrator's drain alone."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from typing import Any

from .. import files, locks, paths, slurm
from ..errors import Failure
from ..health import memory
from ..incidents import history as incidents
from ..incidents import policy
from ..incidents.model import CLEARED, awaits_proof
from ..settings import Settings
from . import decisions, log
from .decisions import BY_HAND, HISTORY_LOST, RESUMED
from .run import Run

MAX_HOLDS = 20
HISTORY_FORMAT, MAX_HISTORY = 1, 200


def history() -> list[dict[str, Any]]:
    path = paths.STATE / "drains.json"
    try:
        return list(files.load(path).get("events", []))
    except files.Damaged as damage:
        return [{"time": path.stat().st_mtime, "action": HISTORY_LOST, "reason": str(damage)}]


def _remember(action: str, reason: str) -> None:
    events = [*history(), {"time": time.time(), "action": action, "reason": reason}][-MAX_HISTORY:]
    files.save(paths.STATE / "drains.json", {"format": HISTORY_FORMAT, "events": events})


def set_drained(name: str, reason: str, action: str) -> None:
    slurm.update_node(name, "State=DRAIN", f"Reason={reason}")
    log.problem(f"{action} this node: {reason}")
    with contextlib.suppress(OSError):
        _remember(action, reason)


def _in_incidents(change: Callable[[], None]) -> None:
    """A record that cannot be kept never keeps a node from being drained."""
    try:
        if policy.load():
            change()
    except (Failure, OSError) as error:
        log.problem(f"the incident was not recorded: {error}")


def drain(run: Run) -> None:
    name, reason = slurm.node_name(run.settings), decisions.reason_for(run.findings)
    with locks.held(locks.DRAIN):
        _in_incidents(lambda: incidents.note(run.findings))
        with memory.updated() as remembered:
            remembered.holds = [*dict.fromkeys([*remembered.holds, *run.holds])][-MAX_HOLDS:]
            try:
                remembered.save()
            except OSError as error:  # the periodic check would not know of the cause
                reason += f"; {paths.RUNTIME} cannot be written ({error.strerror}){BY_HAND}"
        if new_reason := decisions.drain_reason(slurm.node(name), reason):
            set_drained(name, new_reason, "drained")
        _in_incidents(lambda: incidents.note_drained())


def _repair_must_prove_it() -> bool:
    rules = policy.load()
    return bool(rules and rules.furthest != "off" and awaits_proof(incidents.load()))


def resume(settings: Settings, healthy_since: float) -> None:
    name = slurm.node_name(settings)
    with locks.held(locks.DRAIN):
        node, events = slurm.node(name), history()
        if memory.snapshot().holds:
            if "DRAIN" not in node.states:  # a person has resumed it
                with memory.updated() as remembered:
                    remembered.holds = []
            return
        outcome = decisions.after_passing(node, events, settings.resumes_per_day, healthy_since, time.time())
        if outcome.new_reason:
            set_drained(name, outcome.new_reason, "kept drained")
        if not outcome.resume or _repair_must_prove_it():
            return
        try:
            _remember(RESUMED, node.reason)  # first, since a resume that is not counted would escape the limit
        except OSError as error:
            reason = decisions.healthy_but(node, f"{paths.STATE}: {error.strerror}")
            slurm.update_node(name, "State=DRAIN", f"Reason={reason}")
            return
        slurm.update_node(name, "State=RESUME")
        log.problem(f"resumed this node: {node.reason}")
        _in_incidents(lambda: incidents.close(CLEARED))
