"""Before a job: check the node, then prepare the job's GPUs."""

from __future__ import annotations

import functools
import time

from .. import state
from ..findings import FAIL, Finding
from ..settings import Settings
from . import (
    cleanup,
    diagnosis,
    enroot,
    epilog,
    gpus,
    idle_test,
    imex,
    mps,
    outcome,
    records,
    scripts,
    statistics,
    tcpxo,
)
from .job import Job
from .run import JobRun


def run_for(job: Job, settings: Settings) -> JobRun:
    if state.directory(job.id).exists():  # an earlier run of this job had no epilog
        epilog.run_for(job, settings, site_scripts=False)
    run = JobRun("prolog", settings, job)
    run.step("earlier_record", lambda run: records.set_aside(run.record))
    run.step("identify", gpus.identify)
    run.step("announce", _save_state)
    if not state.directory(job.id).exists():
        run.report(
            [Finding(FAIL, f"{state.directory(job.id)} cannot be made, so other jobs' epilogs would harm this job")]
        )
    run.step("idle_test", idle_test.stop)
    run.check_node(since=time.time())
    run.step("strangers", cleanup.remove_strangers, is_check=True)
    run.record["started"] = time.time()
    for name, action in (
        ("diagnostic", functools.partial(diagnosis.diagnose, settings.diag_before)),
        ("full_reset", gpus.full_reset),
        ("ecc", gpus.turn_ecc_off),
        ("gpu_reset", gpus.freshen),
        ("imex", imex.prepare),
        ("rxdm", tcpxo.prepare),
        ("enroot", enroot.prepare),
        ("dcgmstats", statistics.start),
        ("mps", mps.start),
    ):
        if not run.failed:
            run.step(name, action)
    if not run.failed:
        run.step("output", outcome.mark_start)
    scripts.run_all(run)
    run.kept["started"] = not run.failed
    run.step("instruct", JobRun.instruct_plugin)
    run.save_record()
    run.step("announce", _save_state)
    return run


def _save_state(run: JobRun) -> None:
    state.save(run.job.id, run.kept)
