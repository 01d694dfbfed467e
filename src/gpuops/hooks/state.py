"""What the hooks keep about the jobs that are on this node now. The SPANK plugin reads two of these files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .. import files, paths


def directory(job_id: int) -> Path:
    return paths.RUNTIME / "jobs" / str(job_id)


def job_ids() -> list[int]:
    return sorted(int(path.name) for path in (paths.RUNTIME / "jobs").glob("[0-9]*"))


def load(job_id: int) -> dict[str, Any]:
    return files.load(directory(job_id) / "state.json")


def save(job_id: int, content: dict[str, Any]) -> None:
    files.save(directory(job_id) / "state.json", content, 0o600)


def remove(job_id: int) -> None:
    for path in directory(job_id).glob("*"):
        path.unlink(missing_ok=True)
    if directory(job_id).exists():
        directory(job_id).rmdir()
