"""Keeps two administrators' runs apart.

A run holds a lease on the head, which each of its modules there renews. Should it lapse all the same, hosts refuse a
run whose number is lower than one that they have already seen.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._shared.errors import Failure
from . import _files

DIRECTORY = Path("/run")
LEASE, LATEST, ONE_MODULE, ONE_TAKER = (
    f"gpuops-{name}" for name in ("lease.json", "run", "converge.lock", "lease.lock")
)
# Every module of a run that holds the lease gets the run's number in this variable.
VARIABLE = "GPUOPS_RUN"


@contextlib.contextmanager
def _held(name: str) -> Iterator[None]:
    descriptor = os.open(DIRECTORY / name, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)  # under Mitogen, the process outlives the module


def _lease() -> dict[str, Any]:
    """Empty if there is none, or it has lapsed."""
    try:
        lease = json.loads((DIRECTORY / LEASE).read_bytes())
        left = lease["seconds"] - (time.time() - (DIRECTORY / LEASE).stat().st_mtime)
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {**lease, "seconds_left": round(left)} if left > 0 else {}


def take(request: Mapping[str, Any]) -> dict[str, Any]:
    """The lease that is in force afterwards, which may be someone else's."""
    with _held(ONE_TAKER):
        lease = _lease()
        if lease.get("id") == request["id"]:
            os.utime(DIRECTORY / LEASE)
        elif not lease or lease["id"] == request["replaces"]:
            latest = int(_files.read_text(DIRECTORY / LATEST) or 0)
            lease = {**request, "number": max(time.time_ns() // 1000, latest + 1, lease.get("number", 0) + 1)}
            _files.replace(DIRECTORY / LEASE, json.dumps(lease).encode(), 0o600)
        return lease


def release(number: int) -> None:
    with _held(ONE_TAKER):
        if _lease().get("number") == number:
            (DIRECTORY / LEASE).unlink()


def renew() -> None:
    if (mine := os.environ.get(VARIABLE, "")).isdecimal() and _lease().get("number") == int(mine):
        with contextlib.suppress(FileNotFoundError):
            os.utime(DIRECTORY / LEASE)


def refuse_if_overtaken() -> None:
    if not (mine := os.environ.get(VARIABLE, "")).isdecimal():
        return
    with _held(ONE_TAKER):
        latest = max(int(_files.read_text(DIRECTORY / LATEST) or 0), _lease().get("number", 0))
        if latest > int(mine):
            raise Failure("a later run has taken the cluster over, so this one changes nothing more; run it again")
        (DIRECTORY / LATEST).write_text(mine)
    renew()


@contextlib.contextmanager
def turn(*, exclusive: bool) -> Iterator[None]:
    """A module goes on when ansible-playbook is killed; the next run waits here for an exclusive one."""
    with _held(ONE_MODULE) if exclusive else contextlib.nullcontext():
        refuse_if_overtaken()
        yield
        renew()
