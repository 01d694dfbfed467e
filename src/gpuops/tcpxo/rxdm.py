"""RxDM, the daemon without which the plugin cannot start. There is one for all of a node's jobs."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from .. import files, locks, paths, processes, programs, state
from ..errors import Failure
from .setup import ALWAYS, UNIT, USES, Setup

STARTING, READY, EXITED = "starting", "ready", "exited"
STOP_SECONDS = 60
HTTP_SECONDS = 3
TOO_MANY_CRASHES, CRASH_WINDOW_SECONDS = 3, 600


def status_path() -> Path:
    return paths.RUNTIME / "rxdm.json"


def status() -> dict[str, Any]:
    """What the supervisor last wrote; empty if RxDM has not been started."""
    last = files.load_or_empty(status_path())
    if last and last["state"] != EXITED and not processes.Process(*last["supervisor"]).alive():
        return {**last, "state": EXITED, "failure": "was killed"}
    return last


def problem(setup: Setup) -> str:
    """Why a job could not use it now; "" if it could."""
    now = status()
    if not now:
        return "is not running"
    if crashing := _keeps_crashing(now):
        return crashing
    if now["state"] == READY:
        return _unhealthy(now["health_port"]) if now["health_port"] else ""
    overdue = time.monotonic() - now["since"] > setup.ready_seconds
    return str(now["failure"] or (f"is not ready after {setup.ready_seconds} s" if overdue else STARTING))


def _keeps_crashing(now: dict[str, Any]) -> str:
    recent = [why for moment, why in now.get("crashes", ()) if moment > time.monotonic() - CRASH_WINDOW_SECONDS]
    often = len(recent) >= TOO_MANY_CRASHES
    return (
        f"keeps dying, {len(recent)} times in {CRASH_WINDOW_SECONDS // 60} minutes; it last {recent[-1]}"
        if often
        else ""
    )


def _unhealthy(port: int) -> str:
    import http.client  # not above, since it would cost every prolog 20 ms

    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=HTTP_SECONDS)
    try:
        connection.request("GET", "/health")
        answer = connection.getresponse()
    except (OSError, http.client.HTTPException) as error:
        return f"does not answer on port {port}: {getattr(error, 'strerror', None) or error}"
    finally:
        connection.close()
    return "" if answer.status == http.HTTPStatus.OK else f"reports itself unhealthy: {answer.status} {answer.reason}"


def users() -> list[int]:
    """With those whose state is lost, since they may be."""
    return [job_id for job_id in state.job_ids() if not (kept := state.load(job_id)) or kept["undo"].get(USES)]


def ensure_ready(setup: Setup, *, restart: bool = False) -> bool:
    """Returns whether it had to be waited for. A job notes its use first, so that no other job's end stops it."""
    with locks.held(locks.RXDM):
        if restart:
            _stop()
        if not problem(setup):
            return False
        before = status()
        result = programs.attempt("systemctl", "start", UNIT, seconds=setup.ready_seconds)
    if result.status:
        raise Failure(f"RxDM could not be started: {_journal() or result.complaint}")

    def settled() -> bool:
        now = status()
        if crashing := _keeps_crashing(now):
            raise Failure(f"RxDM {crashing}")
        if now != before and now.get("state") == EXITED:
            raise Failure(f"RxDM {now['failure']}")
        return not problem(setup)

    if not programs.wait_until(settled, setup.ready_seconds):
        raise Failure(f"RxDM is not ready after {setup.ready_seconds} s ({problem(setup)}). Its log ends: {_journal()}")
    return True


def _journal() -> str:
    shown = programs.attempt("journalctl", f"--unit={UNIT}", "--lines=4", "--output=cat", "--quiet", seconds=10)
    return " | ".join(shown.output.splitlines())


def stop_if_unused(setup: Setup) -> bool:
    with locks.held(locks.RXDM):
        if setup.rxdm == ALWAYS or users():
            return False
        _stop()
    return True


def _stop() -> None:
    programs.run("systemctl", "stop", UNIT, seconds=STOP_SECONDS)
    status_path().unlink(missing_ok=True)


def owns(pid: int) -> bool:
    """It has a context on every GPU. It is known by its container, since its program's name has changed over time."""
    container = files.value(paths.RUNTIME / "rxdm.cid")
    return bool(container) and processes.owner(pid) == 0 and container in files.value(processes.PROC / f"{pid}/cgroup")
