"""What the hooks keep about the jobs that are on this node now. The SPANK plugin reads two files beside it.

A job is here while its directory under /run is. Its state has a copy on another file system, so that one full or
damaged file does not make the epilog forget what it has to undo.
"""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

from . import files, paths


def directory(job_id: int) -> Path:
    return paths.RUNTIME / "jobs" / str(job_id)


def copy_of(job_id: int) -> Path:
    return paths.STATE / "running" / f"{job_id}.json"


def job_ids() -> list[int]:
    return sorted(int(path.name) for path in (paths.RUNTIME / "jobs").glob("[0-9]*"))


def load(job_id: int) -> dict[str, Any]:
    """Empty for a job that is not here, but also for one whose state is lost."""
    if not directory(job_id).exists():
        return {}
    return files.load_or_empty(directory(job_id) / "state.json") or files.load_or_empty(copy_of(job_id))


def save(job_id: int, content: dict[str, Any]) -> None:
    """Each of the two files is up to date afterwards, or gone. Fails if /run is full."""
    directory(job_id).mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(OSError):
        _save_or_remove(copy_of(job_id), content)
    _save_or_remove(directory(job_id) / "state.json", content)


def _save_or_remove(path: Path, content: dict[str, Any]) -> None:
    try:
        files.save(path, content, 0o600)
    except OSError:
        path.unlink(missing_ok=True)
        raise


def remove(job_id: int) -> None:
    with contextlib.suppress(OSError):
        copy_of(job_id).unlink()
    for path in directory(job_id).glob("*"):
        path.unlink(missing_ok=True)
    if directory(job_id).exists():
        directory(job_id).rmdir()
