"""What a job needs of its node apart from hardware: our own settings, the shared directories and Fabric Manager."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .. import files, paths, processes
from ..findings import FAIL, Finding
from ..settings import Settings

UNITS = Path("/etc/systemd/system")
MOUNTED = Path("/proc/self/mountinfo")
FABRIC_MANAGER = "nvidia-fabricmanager.service"
# systemd keeps a link here for each unit that is active. Asking systemctl would take longer than the whole prolog.
ACTIVE_UNITS = Path("/run/systemd/units")
SETTINGS_FILES = ("slurm.json", "enroot.json", "tcpxo.json", "tcpxo-environment.json")


def damaged_settings(settings: Settings) -> Iterator[Finding]:
    problems = [settings.unreadable]
    for name in SETTINGS_FILES:
        try:
            files.load(paths.CONFIGURATION / name)
        except files.Damaged as damage:
            problems.append(str(damage))
    return (Finding(FAIL, f"{problem}; run site on this node") for problem in problems if problem)


def missing_shares() -> Iterator[Finding]:
    """From the kernel's table, since asking the directory hangs when its server does."""
    for unit in sorted(UNITS.glob("*.mount")):
        share = re.match(r"# Managed by gpuops\.slurm.*^Where=([^\n]*)", files.value(unit), re.DOTALL | re.MULTILINE)
        if share and not re.search(rf"(?m)^(\S+ ){{4}}{re.escape(share[1])} .* - nfs", files.value(MOUNTED)):
            yield Finding(FAIL, f"the shared directory {share[1]} is not mounted; see systemctl status {unit.name}")


def fabric_manager_runs() -> bool:
    if os.path.lexists(ACTIVE_UNITS / f"invocation:{FABRIC_MANAGER}"):
        return True
    named = (path for path in processes.PROC.glob("[0-9]*/comm") if files.value(path) == "nv-fabricmanage")
    return any(not processes.of_a_person(int(path.parent.name)) for path in named)
