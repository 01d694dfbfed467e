"""The one place that runs other programs on a host."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._shared.errors import Failure
from .._shared.subprocesses import NOT_FOUND as NOT_FOUND
from .._shared.subprocesses import SYSTEM_PATH as SYSTEM_PATH
from .._shared.subprocesses import Completed as Completed
from .._shared.subprocesses import execute
from .._shared.subprocesses import wait_for as wait_for

JOINED = Path("/etc/gpuops/slurm.json")
_location: dict[str, Any] = {}
_callers: dict[str, str] = {}
WHICH_SLURM = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_SACK_SOCKET")


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """The caller's proxies and the like, but none of the variables that redirect Slurm's commands."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SQUEUE", "SRUN"))}
    return {**inherited, "PATH": SYSTEM_PATH, "LC_ALL": "C", **_joined_slurm(), **_callers, **(extra or {})}


def use_callers_slurm() -> None:
    """For the modules that people call themselves, where the task's environment says which Slurm is meant."""
    added = [directory for directory in os.get_exec_path() if directory not in SYSTEM_PATH.split(":")]
    _callers["PATH"] = ":".join([*filter(os.path.isabs, added), environment()["PATH"]])
    _callers.update({name: os.environ[name] for name in WHICH_SLURM if name in os.environ})


def use_slurm(location: Mapping[str, Any]) -> None:
    """Before the note of where it is has been written."""
    _location.update(location)


def _joined_slurm() -> dict[str, str]:
    try:
        location = _location or json.loads(JOINED.read_bytes())
    except (OSError, ValueError):
        return {}
    return {"PATH": f"{location['prefix']}/bin:{SYSTEM_PATH}", "SLURM_CONF": location["conf"]}


def attempt(
    *command: str, stdin: str = "", timeout: float = 60, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> Completed:
    """Run a program. One that is missing or too slow gets the exit status that a shell would give it."""
    return execute(command, env=environment(env), seconds=timeout, stdin=stdin.encode(), cwd=cwd)


def run(*command: str, stdin: str = "", timeout: float = 60, env: Mapping[str, str] | None = None) -> str:
    result = attempt(*command, stdin=stdin, timeout=timeout, env=env)
    if result.returncode:
        raise Failure(f"`{' '.join(command)}` failed: {complaint(result)}")
    return result.stdout


def complaint(result: Completed) -> str:
    return last_lines(result.stderr.strip() or result.stdout) or f"exit status {result.returncode}"


def last_lines(text: str, count: int = 10) -> str:
    return "\n".join(text.strip().splitlines()[-count:])
