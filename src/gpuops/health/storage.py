"""The file systems that jobs need: they are mounted, they answer, and they have room."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .. import child, files
from ..findings import FAIL, WARN, Finding
from ..settings import Settings

UNITS = Path("/etc/systemd/system")
MOUNTED = Path("/proc/self/mountinfo")
ALWAYS_NEEDED = ("/", "/tmp", "/var")
# Any other kind may be shared, and then no other node would have more room.
LOCAL = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay")
ANSWER_SECONDS = 10
SMALL_DISK_SHARE = 0.02


def _shares() -> dict[str, str]:
    """The unit of each directory in gpuops_nfs_shares."""
    pattern = re.compile(r"# Managed by gpuops\.slurm.*^Where=([^\n]*)", re.DOTALL | re.MULTILINE)
    found = ((pattern.match(files.value(unit)), unit.name) for unit in sorted(UNITS.glob("*.mount")))
    return {share[1]: name for share, name in found if share}


def _kinds() -> dict[str, str]:
    """By mount point. The kernel's table answers even when a file server does not."""
    rows = re.findall(r"(?m)^(?:\S+ ){4}(\S+) .* - (\S+) ", files.value(MOUNTED))
    return {re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), path): kind for path, kind in rows}


def _ask(path: str) -> Iterator[list[int]]:
    space = os.statvfs(f"{path}/.")  # the dot has an automounter mount it
    yield [space.f_bavail * space.f_frsize >> 20, space.f_blocks * space.f_frsize >> 20, space.f_favail, space.f_files]


def mounts(settings: Settings) -> Iterator[Finding]:
    shares = _shares()
    for path in dict.fromkeys([*shares, *map(os.path.normpath, settings.mounts)]):
        if path in shares and not _kinds().get(path, "").startswith("nfs"):
            yield Finding(FAIL, f"the shared directory {path} is not mounted; see systemctl status {shares[path]}")
            continue
        answer = child.collect(functools.partial(_ask, path), ANSWER_SECONDS) if path in _kinds() else None
        kind = _kinds().get(path, "autofs")
        if answer and answer.error and "Permission denied" not in answer.error:
            yield Finding(FAIL, f"{path} does not answer: {answer.error}")
            if answer.late:
                return  # Slurm gives the periodic check a minute in all
        elif kind == "autofs":
            yield Finding(FAIL, f"{path} is not mounted")
        elif answer and answer.items and (lack := _lack(settings, *answer.items[0])):
            yield Finding(FAIL if kind in LOCAL else WARN, f"{path} {lack}")


def full_disks(settings: Settings) -> Iterator[Finding]:
    kinds = _kinds()
    for path in (path for path in ALWAYS_NEEDED if kinds.get(path) in LOCAL):
        if lack := _lack(settings, *next(_ask(path))):
            yield Finding(FAIL, f"{path} {lack}")


def _lack(settings: Settings, free_mb: int, size_mb: int, free_inodes: int, inodes: int) -> str:
    least = min(settings.min_free_mb, int(SMALL_DISK_SHARE * size_mb))
    if free_mb < least:
        return f"has less than {least} MB free"
    return "has no free inodes" if settings.min_free_mb and inodes and not free_inodes else ""
