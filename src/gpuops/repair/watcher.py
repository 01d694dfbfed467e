"""The service that follows the kernel log. It only starts the programs that do the work, so nothing blocks it."""

from __future__ import annotations

import itertools
import math
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import paths, state
from ..findings import FAIL
from ..health import kernel_log
from ..incidents import history

SERVICE = Path("/opt/gpuops/current/bin/service")
TICK_SECONDS = 0.5
# The exit statuses of a pass of repair, and the longest pause after each. Any other status is an error.
SETTLED, WAITING, HEAD_SILENT = 0, 3, 4
LONGEST_PAUSE = {SETTLED: 3600, WAITING: 30, HEAD_SILENT: 300}


class Program:
    """At most one runs at a time."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def status(self) -> int | None:
        return self.process.poll() if self.process else SETTLED

    def start(self) -> None:
        self.process = subprocess.Popen([SERVICE, self.name])


def release_has_changed() -> bool:
    return SERVICE.resolve() != _RELEASE


_RELEASE = SERVICE.resolve()


class Schedule:
    """When the next pass of repair is due."""

    def __init__(self) -> None:
        self.seen: object = None
        self.changed = self.started = 0.0

    def is_due(self, last_status: int) -> bool:
        now = time.monotonic()
        watched = (paths.RUNTIME / history.NEWS, paths.CONFIGURATION / "repair.json")
        stamps = [path.stat().st_mtime_ns if path.exists() else 0 for path in watched]
        jobs = state.job_ids() if last_status == WAITING else []
        # The longer nothing has happened, the less often the controller is asked.
        growing = math.inf if last_status == SETTLED else 1 + (now - self.changed) / 10
        if (stamps, jobs) != self.seen:
            self.seen, self.changed = (stamps, jobs), now
        elif now < self.started + min(growing, LONGEST_PAUSE.get(last_status, 60)):
            return False
        self.started = now
        return True


def _kernel_faults() -> Iterator[bool]:
    """Each time, whether the log has reported a fault since. It starts with all that the kernel still has."""
    try:
        log = kernel_log.opened()
    except OSError as error:
        print(f"only NVML's events are watched, because the kernel log cannot be read: {error}", file=sys.stderr)
        yield from itertools.repeat(False)
    position = -1
    while True:
        position, events = kernel_log.read_on(log, position)
        yield any(event.severity == FAIL for event in events)


def main(_: Sequence[str]) -> int:
    notice, repair, schedule, unnoticed = Program("notice"), Program("repair"), Schedule(), False
    (paths.RUNTIME / history.SENT).unlink(missing_ok=True)
    for fault in _kernel_faults():
        unnoticed |= fault
        if unnoticed and notice.status is not None:
            unnoticed = False
            notice.start()
        if (status := repair.status) is not None:
            if release_has_changed() and notice.status is not None:
                break  # systemd starts the new one
            if schedule.is_due(status):
                repair.start()
        time.sleep(TICK_SECONDS)
    return 0
