"""A batch job's output files. They are opened only as the job's user, and never by root."""

from __future__ import annotations

import contextlib
import os
import pwd
import re
import stat
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, BinaryIO

from . import child, programs, slurm
from .errors import Failure

MAX_BYTES = 32 << 20  # from the end of a run's output
MARK_BYTES = 4096
Mark = list[int]  # a place in a file, and a checksum of what comes before it


def as_user(uid: int, gid: int | None, action: Callable[[], Any], seconds: float) -> Any:
    """In a child, since a file server may never answer. The result must suit JSON."""

    def dropped() -> Any:
        if os.geteuid() != uid:
            try:
                user = pwd.getpwuid(uid)
                child.become(uid, user.pw_gid if gid is None else gid, user.pw_name)
            except KeyError:
                child.become(uid, uid if gid is None else gid)
        return action()

    return child.call(dropped, seconds)


def paths_of(job: str) -> list[str]:
    """Standard output, and then standard error; none for a job that is no batch job."""
    shown = programs.run("scontrol", "show", "job", job, seconds=slurm.SECONDS)
    own = next((part for part in shown.split("\n\n") if part.startswith(f"JobId={job} ")), shown.partition("\n\n")[0])
    names = dict(re.findall(r"(?m)^ +(StdOut|StdErr|BatchHost)=(.*)", own))
    paths = (names.get("StdOut", ""), names.get("StdErr", ""))
    return [path.replace("%N", names.get("BatchHost", "")) for path in dict.fromkeys(paths) if path.startswith("/")]


@contextlib.contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise Failure(f"{path} is not a file")
        yield file


def _mark_at(file: BinaryIO, place: int) -> Mark:
    file.seek(start := max(place - MARK_BYTES, 0))
    return [place, zlib.crc32(file.read(place - start))]


def ends_of(paths: list[str]) -> dict[str, Mark]:
    found = {path: [0, 0] for path in paths}
    for path in paths:
        with contextlib.suppress(FileNotFoundError, Failure), _opened(path) as file:
            found[path] = _mark_at(file, file.seek(0, os.SEEK_END))
    return found


def lines_of(path: str, starts: Mapping[str, Mark], ends: Mapping[str, Mark]) -> list[str]:
    """One run's part of a file that other runs and jobs may append to."""
    with _opened(path) as file:
        start, end = starts.get(path, [0, 0]), ends.get(path) or _mark_at(file, file.seek(0, os.SEEK_END))
        if _mark_at(file, end[0]) != end:
            raise Failure(f"{path} has been overwritten since")
        begin = start[0] if _mark_at(file, start[0]) == start else 0  # the run truncated it
        file.seek(begin := max(begin, end[0] - MAX_BYTES))
        return file.read(max(end[0] - begin, 0)).decode("utf-8-sig", "replace").splitlines()
