"""The shared dump root: finds a job's directories in it, and keeps it from filling up."""

from __future__ import annotations

import math
import os
import re
import shutil
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from .. import child, files, paths, programs, slurm
from ..errors import BadInput, Failure

# The SPANK plugin makes JOB, or JOB.XXXXXX if another user has taken that name.
_JOB_DIRECTORY = re.compile(r"(\d+)(?:\.\w{6})?")
FULL_MARK = ".full"
PRUNE_TO, FULL_AT = 0.8, 0.9
SECONDS_PER_DIRECTORY = 600
EMPTY_SECONDS = 600


class Directory(NamedTuple):
    modified: float
    size: int
    job: int
    owner: int
    path: Path


def settings() -> dict[str, Any]:
    return files.load(paths.CONFIGURATION / "nccl.json")


def root(job: object) -> Path:
    if not (path := settings().get("dump_root")):
        raise BadInput(f"there is no directory {job}, and no dump root is set up on this host; name a directory")
    return Path(path)


def directories_of(job_id: int, owner: int | None = None) -> list[Path]:
    """Anyone can make a directory of that name, so only those of the job's owner count."""
    place = root(job_id)
    found = [path for path in (place / str(job_id), *place.glob(f"{job_id}.??????")) if path.is_dir()]
    found = [path for path in found if not path.is_symlink()]
    if owner is None and found:
        owner = os.geteuid() or slurm.job_owner(job_id)
    if owner is None and len({path.stat().st_uid for path in found}) > 1:
        raise BadInput(f"several users have a directory for job {job_id}; name one of {', '.join(map(str, found))}")
    owned = [path for path in found if owner in (None, path.stat().st_uid)]
    if found and not owned and os.geteuid():
        raise BadInput(f"the dumps of job {job_id} are another user's")
    if not owned:
        raise BadInput(
            f"job {job_id} has no records in {place}; likely causes: it ran without --nccl-inspector and was not asked "
            "for dumps while it ran, has not started, chose its own dump directory, or its dumps were pruned"
        )
    return owned


def prune(root: Path, days: int, limit_bytes: int) -> list[str]:
    """Returns what it did. A job that Slurm still knows keeps its dumps, and without Slurm's answer all do."""
    candidates = [(int(match[1]), path) for path in root.iterdir() if (match := _JOB_DIRECTORY.fullmatch(path.name))]
    # Asked after the listing, so that a job that starts in between is not taken for an ended one.
    listing = programs.run("squeue", "--all", "-h", "-o", "%A %U", seconds=60)
    active = {(int(job), int(owner)) for job, owner in re.findall(r"(?m)^(\d+) (\d+)$", listing)}
    done, found = [], []
    for job, path in candidates:
        try:
            modified, size, empty = as_owner(path, _measure)
            # Every job gets a directory, and most write nothing.
            modified = 0 if empty and modified < time.time() - EMPTY_SECONDS else modified
            found.append(Directory(modified, size, job, path.lstat().st_uid, path))
        except (Failure, OSError) as error:
            done.append(f"could not measure {path}: {error}")
    too_old = time.time() - days * files.DAY
    usage: Counter[int] = Counter()
    for directory in found:
        if directory.modified >= too_old or (directory.job, directory.owner) in active:
            usage[directory.owner] += directory.size
    share, total = fair_share(list(usage.values()), PRUNE_TO * limit_bytes), sum(item.size for item in found)
    for directory in sorted(found):
        expired = directory.modified < too_old
        if (expired or usage[directory.owner] > share) and (directory.job, directory.owner) not in active:
            try:
                as_owner(directory.path, _remove)
                total -= directory.size
                usage[directory.owner] -= 0 if expired else directory.size
                done += [f"removed {directory.path}"] if directory.modified else []
            except (Failure, OSError) as error:
                done.append(f"could not remove {directory.path}: {error}")
    as_owner(root, _mark_full if total > FULL_AT * limit_bytes else _unmark)
    return [*done, f"{root} holds {total >> 20} of {limit_bytes >> 20} MB"]


def fair_share(usages: list[int], room: float) -> float:
    """The most that each owner can keep so that all fit. What one takes beyond it costs the others nothing."""
    for place, usage in enumerate(sorted(usages)):
        if usage > (share := room / (len(usages) - place)):
            return share
        room -= usage
    return math.inf


def as_owner(path: Path, action: Any, seconds: float = SECONDS_PER_DIRECTORY) -> Any:
    """Root may be squashed on a shared file system, and must not follow what a user has put there."""
    status = path.lstat()

    def act() -> Any:
        child.become(status.st_uid, status.st_gid)
        return action(path)

    return child.call(act, seconds)


def _measure(path: Path) -> tuple[float, int, bool]:
    walk = () if path.is_symlink() else os.walk(path)
    statuses = [path.lstat(), *(os.lstat(os.path.join(parent, name)) for parent, _, names in walk for name in names)]
    # Blocks, so that a sparse file cannot push out other users' dumps.
    size = sum(status.st_blocks * 512 for status in statuses)
    return min(max(status.st_mtime for status in statuses), time.time()), size, len(statuses) == 1 and path.is_dir()


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
    else:
        shutil.rmtree(path)


def _mark_full(root: Path) -> None:
    _unmark(root)
    files.replace(root / FULL_MARK, "New jobs run unprofiled until the dumps take less room.\n")


def _unmark(root: Path) -> None:
    if os.path.lexists(root / FULL_MARK):
        _remove(root / FULL_MARK)
