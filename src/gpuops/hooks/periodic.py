"""Slurm's HealthCheckProgram: check the node, resume it if it is healthy again, and tidy up."""

from __future__ import annotations

import contextlib
import functools
import time

from .. import files, locks, paths, processes, programs, slurm, state
from ..findings import WARN, Finding
from ..health import ecc, host, memory, reset
from ..settings import Settings
from . import diagnosis, drain, enroot, epilog, gpus, lost, metrics, outcome, records, scripts
from .job import Job
from .run import JobRun, Run

RESTORE_UNIT = "gpuops-restore-ecc.service"
PRUNE_SECONDS = 3600


class PeriodicRun(Run):
    """Logs a finding when it appears, and not again every minute."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("health", settings)
        self.began = time.time()
        self.last = files.load_or_empty(paths.RUNTIME / "periodic.json")

    def log(self, finding: Finding) -> None:
        if finding.as_json() not in self.last.get("findings", ()):
            super().log(finding)


def run_once(settings: Settings) -> None:
    with locks.held(locks.PERIODIC, wait=False) as got:
        if not got:
            return
        run = PeriodicRun(settings)
        run.step("services", lambda _: reset.restart_services(settings))
        run.check_node(since=run.began)
        run.step("clock", lambda run: run.report(host.wrong_clock(settings)), is_check=True)
        run.step("survivors", _survivors, is_check=True)
        if run.failed:  # at once, since Slurm ends this program after a minute
            run.step("drain", drain.drain)
        complete = not any(step["did"].startswith("error:") for step in run.steps)
        run.step("jobs", _tend_jobs)
        scripts.run_all(run)
        if run.failed:
            run.step("drain", drain.drain)
        elif complete and not run.failed_scripts:
            run.step("resume", lambda _: drain.resume(settings, healthy_since=run.began))
        run.step("ecc", _restore_ecc)
        run.step("records", _close_records)
        run.step("outcomes", outcome.complete_records)
        run.step("prune", _prune)
        metrics.publish(run)
        last = {**run.last, "time": run.began, "findings": [finding.as_json() for finding in run.findings]}
        last["failed_scripts"] = run.failed_scripts
        with contextlib.suppress(OSError):
            files.save(paths.RUNTIME / "periodic.json", last)


def _tend_jobs(run: PeriodicRun) -> None:
    """Notes who is on each job's GPUs, and makes up for an epilog that never came."""
    known_to_slurm = functools.cache(lambda: slurm.jobs_on(slurm.node_name(run.settings)))
    for job_id in state.job_ids():
        with locks.held(job_id, wait=False) as got:
            if not got or not state.directory(job_id).exists():
                continue
            job, kept = Job({"SLURM_JOB_ID": str(job_id)}), state.load(job_id)
            if processes.of_job(job_id) or job_id in known_to_slurm():
                if kept and run.settings.health:
                    gpus.note_usage(JobRun("health", run.settings, job, kept))
                    state.save(job_id, kept)
            else:
                run.report([Finding(WARN, f"job {job_id} had no epilog; cleaning up after it now")])
                late = epilog.run_for(job, run.settings, site_scripts=False)
                run.findings += late.findings
                run.holds += late.holds


def _survivors(run: PeriodicRun) -> None:
    if memory.snapshot().survivors:
        _ = run.check.answers
        with memory.updated() as remembered:
            run.report(run.check.survivors(remembered))


def _restore_ecc(_: PeriodicRun) -> None:
    """In a unit of its own, since a reset can take longer than Slurm gives this program."""
    if any(ecc.left_off()) and not state.job_ids():
        programs.run("systemctl", "start", "--no-block", RESTORE_UNIT, seconds=slurm.SECONDS)


def _close_records(run: PeriodicRun) -> None:
    """Once after each boot."""
    if not run.last.get("records_closed"):
        lost.close_records()
        run.last["records_closed"] = True


def _prune(run: PeriodicRun) -> None:
    due = not 0 <= time.time() - run.last.get("pruned", 0) < PRUNE_SECONDS
    if due and not run.settings.unreadable:  # the site may keep records for longer than the default
        run.last["pruned"] = time.time()
        for directory in (records.directory(), diagnosis.reports()):
            files.prune(directory, run.settings.record_days, run.settings.record_mb)
        enroot.prune(run)
