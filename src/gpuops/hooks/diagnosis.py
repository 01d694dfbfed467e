"""Runs DCGM's diagnostic on a job's GPUs. A DCGM that is broken, busy or hanging never drains."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path

from .. import files, locks, paths, programs
from ..errors import Failure
from ..findings import FAIL, RESET, RESET_ALL, UNKNOWN, WARN, Finding
from ..health.check import Check
from ..shared.subprocesses import TIMED_OUT
from . import dcgm
from .run import JobRun

SECONDS_BY_LEVEL = {1: 120, 2: 600, 3: 3600, 4: 10800}
DID_NOT_END = "the DCGM diagnostic did not end in time"


def reports() -> Path:
    return paths.LOGS / "dcgm-diag"


def diagnose(level: int, run: JobRun) -> str | None:
    if not level or not run.own_gpus:
        return None
    findings, did = examine(level, run.own_gpus, run.check, f"{run.job.id}.{run.hook}")
    for finding in findings:
        if finding.severity == FAIL:
            run.hold(finding)
        else:
            run.report([finding._replace(severity=WARN) if finding.severity == UNKNOWN else finding])
    return did


def examine(level: int, addresses: Sequence[str], check: Check, label: str) -> tuple[list[Finding], str]:
    """What the diagnostic found, and in words what was run."""
    from ..health.explain import explain

    gpus = dcgm.ids(addresses, check.settings.deadline_seconds)
    command = ("dcgmi", "diag", "-r", str(level), "-i", ",".join(map(str, gpus)), "-j")
    with locks.held(locks.DIAGNOSTIC):  # an engine runs one at a time
        result = programs.attempt(*command, seconds=check.settings.diag_seconds or SECONDS_BY_LEVEL[level])
    report = reports() / f"{label}.{int(time.time())}.json"
    with contextlib.suppress(OSError):
        paths.LOGS.mkdir(exist_ok=True)
        reports().mkdir(mode=0o700, exist_ok=True)
        files.replace(report, result.output, 0o600)
    try:
        findings = explain(result.output, "its output")
    except Failure:
        why = DID_NOT_END if result.status == TIMED_OUT else "the DCGM diagnostic gave no result"
        findings = [Finding(UNKNOWN, f"{why}: {result.complaint}")]

    def in_our_terms(finding: Finding) -> Finding:
        if finding.gpu in gpus:
            text = finding.message.removeprefix(f"GPU {finding.gpu} ")
            finding = check.gpu(gpus[finding.gpu]).finding(finding.severity, text)
        return finding._replace(remedy=RESET if finding.pci else RESET_ALL) if finding.severity == FAIL else finding

    return list(map(in_our_terms, findings)), f"level {level}, exit status {result.status}; see {report}"
