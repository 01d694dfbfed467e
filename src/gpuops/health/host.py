"""What a job needs of its node apart from GPUs and disks: our settings, memory, the right time and Fabric Manager."""

from __future__ import annotations

import ctypes
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from .. import files, paths, processes, programs
from ..findings import FAIL, WARN, Finding
from ..settings import Settings

LEAST_MEMORY = 0.98  # of the recorded size, which moves a little at each boot
MAX_CLOCK_OFFSET, CLOCK_SECONDS = 60, 5  # munge gives up at 300 s
TIME_ERROR = 5
FABRIC_MANAGER = "nvidia-fabricmanager.service"
# systemd keeps a link here for each unit that is active. Asking systemctl would take longer than the whole prolog.
ACTIVE_UNITS = Path("/run/systemd/units")
SETTINGS_FILES = ("slurm.json", "enroot.json", "repair.json", "tcpxo.json", "tcpxo-environment.json")


def damaged_settings(settings: Settings) -> Iterator[Finding]:
    problems = [settings.unreadable]
    for name in SETTINGS_FILES:
        try:
            files.load(paths.CONFIGURATION / name)
        except files.Damaged as damage:
            problems.append(str(damage))
    return (Finding(FAIL, f"{problem}; run site on this node") for problem in problems if problem)


def lost_memory(settings: Settings) -> Iterator[Finding]:
    """Firmware leaves out a module that fails at boot, and Slurm notices only if that is more than its margin."""
    now = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    if settings.memory_mb and now < LEAST_MEMORY * settings.memory_mb:
        yield Finding(FAIL, f"the node has {now} MB of memory, and was recorded with {settings.memory_mb} MB")


def wrong_clock(_: Settings) -> Iterator[Finding]:
    """A clock that a time daemon vouches for is right, so a controller whose own clock is wrong drains no node."""
    if _clock_is_synchronised():
        return
    before, shown = time.time(), programs.attempt("sdiag", seconds=CLOCK_SECONDS).output
    if found := re.search(r"output at .*\((\d+)\)", shown):
        offset = max(before - int(found[1]), int(found[1]) - time.time())
        if offset > MAX_CLOCK_OFFSET:
            yield Finding(
                FAIL, f"its clock is more than {MAX_CLOCK_OFFSET} s off the controller's; see chronyc tracking"
            )
    elif "credential" in shown.lower() or "authentication" in shown.lower():
        yield Finding(WARN, "the controller refuses this node's credentials; compare their clocks and munge keys")


def _clock_is_synchronised() -> bool:
    only_read = ctypes.create_string_buffer(512)  # a struct timex with no mode set
    return 0 <= int(ctypes.CDLL(None).adjtimex(only_read)) < TIME_ERROR


def fabric_manager_runs() -> bool:
    if os.path.lexists(ACTIVE_UNITS / f"invocation:{FABRIC_MANAGER}"):
        return True
    named = (path for path in processes.PROC.glob("[0-9]*/comm") if files.value(path) == "nv-fabricmanage")
    return any(not processes.of_a_person(int(path.parent.name)) for path in named)
