"""Runs DCGM's diagnostic on a job's GPUs. A DCGM that is broken, busy or hanging never drains."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

from .. import files, locks, paths, programs
from ..errors import Failure
from ..findings import FAIL, UNKNOWN, WARN, Finding
from . import dcgm
from .run import JobRun

SECONDS_BY_LEVEL = {1: 120, 2: 600, 3: 3600, 4: 10800}


def reports() -> Path:
    return paths.LOGS / "dcgm-diag"


def diagnose(level: int, run: JobRun) -> str | None:
    if not level or not run.own_gpus:
        return None
    from ..health.explain import explain

    gpus = dcgm.ids(run.own_gpus, run.settings.deadline_seconds)
    command = ("dcgmi", "diag", "-r", str(level), "-i", ",".join(map(str, gpus)), "-j")
    with locks.held(locks.DIAGNOSTIC):  # an engine runs one at a time
        result = programs.attempt(*command, seconds=run.settings.diag_seconds or SECONDS_BY_LEVEL[level])
    report = reports() / f"{run.job.id}.{run.hook}.{int(time.time())}.json"
    with contextlib.suppress(OSError):
        paths.LOGS.mkdir(exist_ok=True)
        reports().mkdir(mode=0o700, exist_ok=True)
        files.replace(report, result.output, 0o600)
    try:
        findings = explain(result.output, "its output")
    except Failure:
        findings = [Finding(UNKNOWN, f"the DCGM diagnostic gave no result: {result.complaint}")]
    for finding in findings:
        if finding.gpu in gpus:
            gpu = run.check.gpu(gpus[finding.gpu])
            finding = gpu.finding(finding.severity, finding.message.removeprefix(f"GPU {finding.gpu} "))
        if finding.severity == FAIL:
            run.hold(finding)
        else:
            run.report([finding._replace(severity=WARN) if finding.severity == UNKNOWN else finding])
    return f"level {level}, exit status {result.status}; see {report}"
