"""The one program that slurm.conf names as Prolog, Epilog and HealthCheckProgram."""

from __future__ import annotations

import os
import sys

from .. import locks
from ..errors import Failure
from ..health import ecc
from ..settings import Settings
from . import decisions, drain, epilog, log, metrics, periodic, prolog, recall
from .job import Job

JOB_HOOKS = {"prolog_slurmd": prolog.run_for, "epilog_slurmd": epilog.run_for}


def main() -> int:
    os.umask(0o022)
    settings = Settings.load(required=True)
    if sys.argv[1:] == ["restore-ecc"]:
        return _restore_ecc(settings)
    context = os.environ.get("SLURM_SCRIPT_CONTEXT", "")
    if context not in JOB_HOOKS:
        periodic.run_once(settings)
        return 0
    job = Job(os.environ)
    with locks.held(job.id):
        run = JOB_HOOKS[context](job, settings)
    metrics.publish(run)
    if not run.failed:
        if run.hook == "prolog":
            recall.await_other_parts(job)
        return 0
    reason = decisions.reason_for(run.findings)
    print(reason)  # for slurmd's log
    try:
        # First, because Slurm writes its own "Prolog error" only on a node that is not yet draining.
        drain.drain(run)
        if run.hook == "prolog" and recall.recalled(run, reason):
            return 0
    except Failure as failure:
        log.problem(f"{run}: left the node and the job to Slurm: {failure}")
    return 1


def _restore_ecc(settings: Settings) -> int:
    try:
        if any(ecc.left_off()):
            ecc.restore(settings)
    except Failure as failure:
        log.problem(f"ECC could not be turned on again: {failure}")
        return 1
    return 0
