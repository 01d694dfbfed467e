"""The site's own programs: those that slurm.conf would have named, then the drop-in directory."""

from __future__ import annotations

import functools
import os
import re
import stat
from pathlib import Path

from .. import paths, programs
from ..findings import FAIL, WARN, Finding
from ..shared.subprocesses import NOT_FOUND
from .run import Run

_LEFTOVER = re.compile(r"^\.|~$|\.(bak|orig|swp|disabled|dpkg-\w+|ucf-\w+|rpm\w+)$")


def run_all(run: Run) -> None:
    """A failure ends a prolog's scripts, since the job will not start. It ends no others."""
    chained = [(path, None) for pattern in run.settings.chained.get(run.hook, ()) for path in _matches(pattern)]
    drop_ins = sorted((paths.CONFIGURATION / f"{run.hook}.d").glob("*"))
    scripts = [*chained, *((path, run.settings.script_seconds) for path in drop_ins if _is_script(path))]
    for path, seconds in scripts:
        if run.hook != "prolog" or not run.failed:
            run.step(str(path), functools.partial(_run_one, path, seconds))


def _matches(pattern: str) -> list[Path]:
    """As Slurm does it: in reverse order, a bare name beside slurm.conf, and no match is a failure."""
    pattern = os.path.join(os.path.dirname(os.environ.get("SLURM_CONF", "")), pattern)
    return sorted(Path("/").glob(pattern.lstrip("/")), reverse=True) or [Path(pattern)]


def _is_script(path: Path) -> bool:
    return not _LEFTOVER.search(path.name) and path.is_file() and os.access(path, os.X_OK)


def _run_one(path: Path, seconds: int | None, run: Run) -> str:
    drop_in = seconds is not None
    if drop_in and (path.stat().st_uid != 0 or path.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH)):
        return run.report([Finding(WARN, f"{path} was not run, since someone other than root can change it")])
    result = programs.attempt(str(path), seconds=seconds)
    if not result.status:
        return "exit status 0"
    why = result.complaint
    if result.status == NOT_FOUND and path.is_file():
        why += "; check its #! line, and that it has no Windows line ends or byte order mark"
    finding = Finding(FAIL, f"{path} failed: {why}")
    run.failed_scripts.append(finding.message)
    if run.hook != "health":
        run.hold(finding)
    elif drop_in:  # Slurm ignores a HealthCheckProgram's status, so the site's own drains by itself
        run.report([finding])
    return finding.message
