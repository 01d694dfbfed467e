"""Tests the node while it is idle. The prolog of any job stops it."""

from __future__ import annotations

import time
from collections.abc import Sequence

from .. import files, locks, paths, slurm, state
from ..errors import Failure
from ..findings import Finding, failures
from ..health.check import Check
from ..hooks import decisions, drain, idle_test, log
from ..incidents import history, policy
from ..settings import Settings
from ..shared.node_states import OURS, REPAIRING
from . import proof

DCGM_LEVEL = 1  # it takes seconds; the load is our own, which ends at once when a job comes


def main(_: Sequence[str]) -> int:
    settings, rules = Settings.load(required=True), policy.load()
    note = paths.STATE / "idle-test.json"
    since = time.time() - files.load_or_empty(note).get("time", 0)
    if not rules or not rules.idle_test_hours or 0 <= since < rules.idle_test_hours * 3600 or state.job_ids():
        return 0
    idle_test.marker().touch()
    try:
        if _is_idle(settings):
            found = proof.under_load(settings, DCGM_LEVEL)
            for finding in found:
                log.problem(f"idle test: {finding.severity}: {finding.message}")
            if failures(found) and not state.job_ids():
                _drain(slurm.node_name(settings), found)
            files.save(note, {"format": 1, "time": time.time(), "findings": [its.as_json() for its in found]})
    except Failure as failure:
        log.problem(f"the idle test did not run: {failure}")
        return 1
    finally:
        idle_test.marker().unlink(missing_ok=True)
    return 0


def _is_idle(settings: Settings) -> bool:
    check = Check(settings)
    in_slurm = slurm.node(slurm.node_name(settings)).states - {"CLOUD", "DYNAMIC_NORM"} == {"IDLE"}
    return in_slurm and not state.job_ids() and not check.answers.errors and not check.tenants(check.expected)


def _drain(name: str, found: list[Finding]) -> None:
    """Under repair's reason, since the periodic check cannot see this fault and would resume the node."""
    with locks.held(locks.DRAIN):
        history.note(found, under_load=True)
        reason = f"{REPAIRING}{decisions.reason_for(found).removeprefix(OURS)}; found while idle"
        if new_reason := decisions.drain_reason(slurm.node(name), reason):
            drain.set_drained(name, new_reason, "drained")
        history.note_drained()
