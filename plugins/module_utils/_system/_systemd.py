"""systemd units."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from .._shared.errors import Failure
from ._commands import attempt, run, wait_for

START_SECONDS = 120


class UnitState(NamedTuple):
    enabled: bool
    active: bool


def state(unit: str) -> UnitState:
    shown = attempt("systemctl", "show", "--property=UnitFileState,ActiveState", unit).stdout.split()
    return UnitState("UnitFileState=enabled" in shown or "UnitFileState=static" in shown, "ActiveState=active" in shown)


def exists(unit: str) -> bool:
    return "not-found" not in attempt("systemctl", "show", "--value", "--property=LoadState", unit).stdout


def enabled_on_disk(unit: str) -> bool:
    """Works without a running systemd, as in an image."""
    return attempt("systemctl", "is-enabled", unit).stdout.strip() == "enabled"


def log(unit: str, *options: str, lines: int = 12) -> str:
    attempt("journalctl", "--sync")
    return attempt(
        "journalctl", f"--unit={unit}", f"--lines={lines}", "--output=cat", "--no-pager", *options
    ).stdout.strip()


def restart(unit: str, problem: Callable[[], str] = str) -> None:
    """Start or restart a unit, and wait until `problem` reports none. Fails at once if the unit dies."""
    since = f"--since=@{time.time():.3f}"

    def unless_dead() -> str:
        if not state(unit).active:
            raise Failure("it exited")
        return problem()

    try:
        run("systemctl", "daemon-reload")
        attempt("systemctl", "reset-failed", unit)
        run("systemctl", "restart", unit, timeout=START_SECONDS)
        unanswered = wait_for(unless_dead, START_SECONDS)
        if unanswered:
            raise Failure(unanswered)
    except Failure as failure:
        raise Failure(f"{unit} did not come up: {failure}\nIts log ends:\n{log(unit, since, lines=15)}") from failure
