"""Locks between hooks: bytes of one root-only file, so that no user can hold one and none is left behind."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import os
from collections.abc import Iterator

from . import paths

# A job's lock is its id. The others lie above every id.
PERIODIC, MEMORY, DRAIN, DIAGNOSTIC, ENROOT, METRICS, RXDM, APERTURES = range(1 << 32, (1 << 32) + 8)
INCIDENTS, REPAIR, IDLE_TEST, REGISTRY, GROUP_MEMBERS, IMEX = range(APERTURES + 1, APERTURES + 7)


@functools.cache
def _file() -> int:
    """Never closed: closing any descriptor of the file would drop all of this process's locks."""
    paths.RUNTIME.mkdir(exist_ok=True)
    return os.open(paths.RUNTIME / "locks", os.O_RDWR | os.O_CREAT, 0o600)


_held: set[int] = set()


@contextlib.contextmanager
def held(lock: int, *, wait: bool = True) -> Iterator[bool]:
    """Gives whether it was got."""
    if lock in _held:
        yield True
        return
    try:
        fcntl.lockf(_file(), fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, lock)
    except OSError:
        yield False
        return
    _held.add(lock)
    try:
        yield True
    finally:
        _held.discard(lock)
        fcntl.lockf(_file(), fcntl.LOCK_UN, 1, lock)
