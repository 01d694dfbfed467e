"""Before a job: stops the test of an idle node, and waits until its GPUs are free."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from .. import locks, paths, processes, programs, slurm
from ..health.reset import IDLE_TEST
from .run import JobRun

RELEASE_SECONDS = 30


def marker() -> Path:
    """The test makes it before it looks for jobs, and a prolog announces its job before it looks for this."""
    return paths.RUNTIME / "idle-test"


def stop(run: JobRun) -> str | None:
    with locks.held(locks.IDLE_TEST):
        if not marker().exists():
            return None
        programs.attempt("systemctl", "stop", IDLE_TEST, seconds=slurm.SECONDS)

        def released() -> bool:
            run.look_again()
            tenants = run.check.tenants(run.check.expected)
            left = [pid for pid in tenants if not processes.of_a_person(pid) and processes.job_of(pid) is None]
            for process in filter(None, map(processes.find, left)):
                with contextlib.suppress(OSError):  # DCGM's engine runs its diagnostic outside our unit
                    if os.readlink(processes.PROC / f"{process.pid}/exe").endswith("/nvvs"):
                        process.kill()
            return not left

        programs.wait_until(released, RELEASE_SECONDS)
        marker().unlink(missing_ok=True)
    return "stopped"
