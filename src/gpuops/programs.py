"""The one place that starts other programs on a node."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from . import files, paths
from .errors import Failure
from .shared.subprocesses import SYSTEM_PATH, execute, wait_for

SYSTEMD_SECONDS = 15


class Result(NamedTuple):
    status: int
    output: str  # both streams

    @property
    def complaint(self) -> str:
        lines = [line.strip() for line in self.output.splitlines() if line.strip()]
        return lines[-1][:300] if lines else f"exit status {self.status}"


@functools.cache
def _joined_slurm() -> dict[str, str]:
    """Where a Slurm is that someone else set up."""
    return files.load_or_empty(paths.CONFIGURATION / "slurm.json")


def search_path() -> str:
    prefix = _joined_slurm().get("prefix")
    return os.pathsep.join(filter(None, [os.environ.get("PATH"), prefix and f"{prefix}/bin", SYSTEM_PATH]))


def _environment(extra: Mapping[str, str]) -> dict[str, str]:
    conf = {"SLURM_CONF": _joined_slurm()["conf"]} if _joined_slurm() else {}
    return {**conf, **os.environ, "PATH": search_path(), **extra}


def installed(name: str) -> bool:
    return any(os.access(os.path.join(directory, name), os.X_OK) for directory in search_path().split(os.pathsep))


def attempt(*command: str, seconds: float | None, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> Result:
    done = execute(command, env=_environment(env or {}), seconds=seconds, stdin=stdin, one_stream=True)
    return Result(done.returncode, done.stdout + done.stderr)


def run(*command: str, seconds: float, env: Mapping[str, str] | None = None) -> str:
    result = attempt(*command, seconds=seconds, env=env)
    if result.status:
        raise Failure(f"{' '.join(command[:2])}: {result.complaint}")
    return result.output


def is_active(unit: str) -> bool:
    return not attempt("systemctl", "is-active", unit, seconds=SYSTEMD_SECONDS).status


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    return not wait_for(lambda: "" if condition() else "not yet", seconds)
