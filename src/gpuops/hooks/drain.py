"""Drains and resumes this node, and leaves an administrator's drain alone."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable
from typing import Any

from .. import files, locks, paths, slurm
from ..health import memory
from ..health.findings import Finding, failures
from ..settings import Settings
from ..text import printable
from . import log
from .run import Run

PREFIX = "gpuops: "
# The playbooks drain under this, and resume by themselves.
MAINTENANCE = f"{PREFIX}maintenance"
UNKILLABLE = "Kill task failed"
FLAPPING = "; healthy now, but resumed too often: resume it by hand"
MAX_REASON, MAX_HOLDS = 200, 20
HISTORY_FORMAT, MAX_HISTORY = 1, 200


def ours_to_lift(reason: str) -> bool:
    return reason.startswith((PREFIX, UNKILLABLE)) and not reason.startswith(MAINTENANCE)


def reason_for(findings: Iterable[Finding]) -> str:
    first, *rest = failures(findings)
    others = {finding.pci or finding.message for finding in rest} - {first.pci}
    text = printable(first.message).replace('"', "'")[:MAX_REASON]
    return PREFIX + text + (f" (and {len(others)} more)" if others else "")


def history() -> list[dict[str, Any]]:
    return list(files.load(paths.STATE / "drains.json").get("events", []))


def _remember(action: str, reason: str) -> None:
    log.problem(f"{action} this node: {reason}")
    events = [*history(), {"time": time.time(), "action": action, "reason": reason}][-MAX_HISTORY:]
    with contextlib.suppress(OSError):
        files.save(paths.STATE / "drains.json", {"format": HISTORY_FORMAT, "events": events})


def drain(run: Run) -> None:
    name, reason = slurm.node_name(run.settings), reason_for(run.findings)
    with locks.held(locks.DRAIN):
        if run.holds:
            with memory.updated() as remembered:
                remembered.holds = [*dict.fromkeys([*remembered.holds, *run.holds])][-MAX_HOLDS:]
        node = slurm.node(name)
        # Slurm writes "Not responding" itself, and lifts it by itself.
        foreign = node.reason and node.reason != "Not responding" and not ours_to_lift(node.reason)
        if not foreign and (node.reason != reason or "DRAIN" not in node.states):
            slurm.update_node(name, "State=DRAIN", f"Reason={reason}")
            _remember("drained", reason)


def resume(settings: Settings, healthy_since: float) -> None:
    name = slurm.node_name(settings)
    with locks.held(locks.DRAIN):
        node, events = slurm.node(name), history()
        if memory.snapshot().holds:
            if "DRAIN" not in node.states:  # a person has resumed it
                with memory.updated() as remembered:
                    remembered.holds = []
            return
        busy = any(state.startswith(("COMPLETING", "REBOOT", "INVALID")) for state in node.states)
        drained_meanwhile = events and healthy_since <= events[-1]["time"] <= time.time()
        if busy or drained_meanwhile or not ours_to_lift(node.reason) or node.reason.endswith(FLAPPING):
            return
        resumes = [
            event for event in events if event["action"] == "resumed" and event["time"] > time.time() - files.DAY
        ]
        if len(resumes) < settings.resumes_per_day:
            slurm.update_node(name, "State=RESUME")
            _remember("resumed", node.reason)
        elif settings.resumes_per_day:
            slurm.update_node(name, "State=DRAIN", f"Reason={PREFIX}{node.reason.removeprefix(PREFIX)}{FLAPPING}")
            _remember("kept drained", node.reason)
