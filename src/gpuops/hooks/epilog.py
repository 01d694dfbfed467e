"""After a job: undo what its prolog noted, remove what it left, and check the node. Every step always runs."""

from __future__ import annotations

import functools
import time

from .. import files, state
from ..settings import Settings
from . import (
    cleanup,
    decisions,
    diagnosis,
    enroot,
    gpus,
    lost,
    moving,
    mps,
    outcome,
    records,
    scripts,
    statistics,
    tcpxo,
)
from .job import Job
from .run import JobRun


def run_for(job: Job, settings: Settings, *, site_scripts: bool = True) -> JobRun:
    kept = state.load(job.id)
    run = JobRun("epilog", settings, job, kept)
    on_disk = {} if kept else files.load_or_empty(records.path_of(run.record))
    is_open = bool(on_disk and not on_disk["ended"])
    if is_open:
        run.record.update(on_disk)
    run.record.update(ended=time.time(), exit=job["EXIT_CODE2"] or None)
    if not kept:
        if not run.gpus:
            run.step("identify", gpus.identify)
        if state.directory(job.id).exists():
            run.step("lost_state", lost.find_changes)
    run.step("usage", gpus.note_usage)
    run.step("mps", mps.stop)
    run.step("cleanup", cleanup.kill_leftovers)
    run.step("release_rxdm", tcpxo.release)
    run.step("dcgmstats", statistics.finish)
    # Before ECC is restored, whose reset would wipe the evidence.
    run.check_node(since=run.record["started"])
    run.step("ecc", gpus.restore_ecc)
    if decisions.diagnoses_after(job_failed=job.failed, job_started=bool(kept.get("started")), node_failed=run.failed):
        run.step("diagnostic", functools.partial(diagnosis.diagnose, settings.diag_after_failure))
    run.step("move", moving.after_job)
    run.step("output", outcome.mark_end)
    if site_scripts:
        scripts.run_all(run)
    run.step("enroot", enroot.clean)
    run.step("drop_caches", cleanup.drop_caches)
    recorded = not kept and any(records.directory().glob(f"{job.id}.*.json"))
    if decisions.epilog_saves_record(has_state=bool(kept), has_record=recorded, record_is_open=is_open):
        run.save_record()
    state.remove(job.id)
    return run
