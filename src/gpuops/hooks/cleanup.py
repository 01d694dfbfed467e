"""Removes what a job left behind, or what is in its way: processes are picked by cgroup and by GPU, never by user."""

from __future__ import annotations

import os
from pathlib import Path

from .. import child, processes, programs
from ..findings import FAIL, Finding
from ..processes import Process
from ..text import plural
from . import log
from .run import JobRun

DROP_CACHES = Path("/proc/sys/vm/drop_caches")
SYNC_SECONDS = 120


def remove_strangers(run: JobRun) -> str | None:
    """Before a job. A user's process that is in no job has no claim to the GPU. Any other keeps the job away."""
    if not run.settings.health or not run.gpus:
        return None
    killed: set[int] = set()

    def all_gone() -> bool:
        if killed:
            run.look_again()
        tenants = run.check.tenants(run.own_gpus)
        for pid, gpu in tenants.items():
            process = processes.find(pid)
            if process and processes.of_a_person(pid) and processes.job_of(pid) is None:
                if pid not in killed:
                    log.problem(f"{run}: killing process {pid} (uid {processes.owner(pid)}) on {gpu}; it is no job's")
                process.kill()
                killed.add(pid)
        return not killed & tenants.keys()

    if run.settings.cleanup:
        programs.wait_until(all_gone, run.settings.grace_seconds)
    tenants = run.check.tenants(run.own_gpus)
    for pid, gpu in tenants.items():
        run.blame(pid, gpu.finding(FAIL, f"is in use by process {pid} (uid {processes.owner(pid)}), not by this job"))
    return f"killed {len(killed)}, and found {len(tenants)} more"


def kill_leftovers(run: JobRun) -> str | None:
    if not run.settings.cleanup:
        return None
    killed: set[int] = set()
    left: list[Process] = []

    def all_gone() -> bool:
        if killed:
            run.look_again()
        left[:] = {*processes.of_job(run.job.id), *_on_its_gpus(run, killed)}
        for process in left:
            process.kill()
            killed.add(process.pid)
        return not left

    if not programs.wait_until(all_gone, run.settings.grace_seconds):
        for process in left:
            run.blame(process.pid, Finding(FAIL, f"process {process.pid} of job {run.job.id} survives SIGKILL"))
    return f"killed {plural(len(killed), 'process')}" + (f", of which {len(left)} survived" if left else "")


def _on_its_gpus(run: JobRun, killed: set[int]) -> list[Process]:
    """Such as one started through SSH or Docker. One that was there before the job, or is another job's, stays."""
    if "baseline" not in run.kept:  # the job never got its GPUs
        return []
    found = []
    for pid in run.check.tenants(run.own_gpus):
        process = processes.find(pid)
        if not process:
            found.append(Process(pid, 0))  # it has ended, but the driver has not let go of it yet
        elif pid in killed or (process.started >= run.kept["ticks"] and processes.job_of(pid) in (None, run.job.id)):
            found.append(process)
    return found


def drop_caches(run: JobRun) -> str | None:
    if not run.settings.cleanup or not run.kept.get("started") or not run.alone():
        return None

    def sync_and_drop() -> None:
        os.sync()
        DROP_CACHES.write_text("3\n")

    child.call(sync_and_drop, SYNC_SECONDS)  # sync waits for ever on a dead NFS server
    return "synced and dropped"
