"""enroot's directory for each user. Root makes it, so that nobody can take another's first."""

from __future__ import annotations

import os
import time
from pathlib import Path

from .. import child, files, locks, paths, state
from .run import JobRun, Run

# What is made anew for each job. The cache of image layers stays.
SCRATCH = ("runtime", "data", "tmp")
REMOVAL_SECONDS = 40


def _root() -> Path | None:
    root = files.load(paths.CONFIGURATION / "enroot.json").get("root")
    return Path(root) if root else None


def prepare(run: JobRun) -> str | None:
    if not (root := _root()):
        return None
    (paths.RUNTIME / "mps").mkdir(exist_ok=True)  # containers mount it
    own = root / str(run.record["uid"])
    with locks.held(locks.ENROOT):
        for directory in (own / name for name in (*SCRATCH, "cache")):
            if not directory.exists():
                directory.mkdir(mode=0o700, parents=True)
                os.chown(directory, int(run.job["UID"]), int(run.job["GID"]))
        os.utime(own)
    return f"made {own}"


def clean(run: JobRun) -> str | None:
    root, uid = _root(), run.record["uid"]
    if not root or not run.settings.cleanup:
        return None
    with locks.held(locks.ENROOT):
        if {uid, None} & _users(except_job=run.job.id):
            return "kept for another job that is, or may be, the user's"
        for name in SCRATCH:
            _discard(root, root / str(uid) / name)
    _empty_trash(root)
    return "removed the user's containers"


def prune(run: Run) -> None:
    """The caches of users who have had no job here for long."""
    if not (root := _root()):
        return
    oldest = time.time() - files.load(paths.CONFIGURATION / "enroot.json")["cache_days"] * files.DAY
    with locks.held(locks.ENROOT):
        for own in root.glob("[0-9]*"):
            if own.name.isdecimal() and own.stat().st_mtime < oldest and not {int(own.name), None} & _users():
                _discard(root, own)
    _empty_trash(root)


def _users(except_job: int | None = None) -> set[int | None]:
    """None stands for a job whose state is lost."""
    return {state.load(job).get("record", {}).get("uid") for job in state.job_ids() if job != except_job}


def _discard(root: Path, directory: Path) -> None:
    """Renaming is quick, so the user's next job need not wait for the removal."""
    if directory.exists():
        (root / "trash").mkdir(mode=0o700, exist_ok=True)
        directory.rename(root / "trash" / os.urandom(8).hex())


def _empty_trash(root: Path) -> None:
    """What is left when the time is up goes at the next call."""
    import shutil

    def remove() -> list[None]:
        for directory in (root / "trash").glob("*"):
            shutil.rmtree(directory, ignore_errors=True)  # follows no symlink
        return []

    child.collect(remove, REMOVAL_SECONDS)
