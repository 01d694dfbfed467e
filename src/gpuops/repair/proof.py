"""Tests an empty node: the health check, DCGM's diagnostic, and a short load whose speed is measured."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from .. import files, locks, pci, programs, slurm
from ..errors import Failure
from ..findings import UNKNOWN, Finding, failures
from ..health import load, memory
from ..health.check import Check
from ..hooks import dcgm, diagnosis, scripts
from ..hooks.periodic import PeriodicRun
from ..settings import Settings
from . import head, peers

ENGINE_START_SECONDS = 30
PRODUCT = Path("/sys/class/dmi/id/product_name")


def health(settings: Settings, *, site_scripts: bool = False) -> list[Finding]:
    """The failures that the periodic check would find."""
    with locks.held(locks.PERIODIC):
        run = PeriodicRun(settings)
        run.check_node(since=time.time())
        with memory.updated() as remembered:
            run.report(run.check.survivors(remembered))
        if site_scripts and not run.failed:
            scripts.run_all(run)
    return failures(run.findings)


def under_load(settings: Settings, dcgm_level: int) -> list[Finding]:
    """Failures, and as UNKNOWN the tests that could not run."""
    check = Check(settings)
    if not check.expected:
        return []
    found = [its for its in _diagnostic(check, dcgm_level) if its.severity == UNKNOWN or its.remedy]
    return found if failures(found) else [*found, *_load(check)]


def _diagnostic(check: Check, level: int) -> list[Finding]:
    if not programs.installed("dcgmi"):
        return []

    def engine_answers() -> bool:
        with contextlib.suppress(Failure):
            return bool(dcgm.ids(check.expected, check.settings.deadline_seconds))
        return False

    programs.wait_until(engine_answers, ENGINE_START_SECONDS)  # a reset has just restarted it
    try:
        return diagnosis.examine(level, check.expected, check, "idle" if level == 1 else "repair")[0]
    except Failure as failure:
        return [Finding(UNKNOWN, f"DCGM's diagnostic did not run: {failure}")]


def _load(check: Check) -> Iterator[Finding]:
    readings = check.answers.values
    results = {address: load.run(check.gpu(address), reading["uuid"]) for address, reading in readings.items()}
    yield from (result.problem for result in results.values() if result.problem)
    measured = {address: result.speeds for address, result in results.items() if result.speeds}
    if not measured:
        return
    first = next(iter(measured))
    parts = (
        len(check.expected),
        readings[first]["model"],
        files.value(PRODUCT),
        files.value(pci.DEVICES / first / "max_link_speed"),
    )
    try:
        own = peers.typical(list(measured.values()))
        usual = head.ask("speeds", node=slurm.node_name(check.settings), build=repr(parts), speeds=own)["peers"]
    except Failure as failure:
        yield Finding(UNKNOWN, f"its speed could not be compared: {failure}")
        return
    for address, speeds in measured.items():
        gpu = check.gpu(address)
        # One slow measurement may be chance.
        if any(peers.judge(gpu, speeds, usual)) and (again := load.run(gpu, readings[address]["uuid"]).speeds):
            yield from peers.judge(gpu, {name: max(speeds[name], again[name]) for name in speeds}, usual)
