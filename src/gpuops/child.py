"""Runs a function in a child process, for work that can hang beyond SIGKILL or must not be done as root."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn

from .errors import Failure

REAP_SECONDS = 0.2


class Outcome(NamedTuple):
    items: list[Any]  # what the function had yielded by then
    error: str | None
    late: bool = False
    stuck_pid: int | None = None  # a late child that would not die


def collect(produce: Callable[[], Iterable[Any]], seconds: float) -> Outcome:
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        _serve(produce, writer)
    os.close(writer)
    data, finished = _read(reader, seconds)
    messages = [json.loads(line) for line in data.split(b"\n")[:-1]]
    items = [message["item"] for message in messages if "item" in message]
    if not finished:
        os.kill(pid, signal.SIGKILL)
        return Outcome(items, f"no answer within {seconds:g} s", late=True, stuck_pid=None if _reaped(pid) else pid)
    # Its exit can still block in a driver, so it is not waited for.
    os.waitpid(pid, os.WNOHANG)
    return Outcome(items, messages[-1].get("error") if messages and "item" not in messages[-1] else "it crashed")


def call(function: Callable[[], Any], seconds: float) -> Any:
    outcome = collect(lambda: [function()], seconds)
    if outcome.error:
        raise Failure(outcome.error)
    return outcome.items[0]


def become(uid: int, gid: int, name: str | None = None) -> None:
    """Drop root inside such a function. With the user's name, the process gets that user's other groups too."""
    os.setgroups(os.getgrouplist(name, gid) if name else [])
    os.setgid(gid)
    os.setuid(uid)


def _serve(produce: Callable[[], Iterable[Any]], writer: int) -> NoReturn:
    try:
        # slurmd waits for a hook's output to close, so a child that hangs must not hold it.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        os.closerange(3, writer)
        os.closerange(writer + 1, 1024)
        with open(writer, "w") as pipe:
            error = None
            try:
                for item in produce():
                    print(json.dumps({"item": item}), file=pipe, flush=True)
            except Exception as exception:
                error = str(exception) or repr(exception)
            print(json.dumps({"error": error}), file=pipe)
    finally:
        os._exit(0)


def _read(reader: int, seconds: float) -> tuple[bytes, bool]:
    deadline = time.monotonic() + seconds
    data = b""
    with open(reader, "rb", buffering=0) as pipe:
        while select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
            chunk = pipe.read(1 << 16)
            if not chunk:
                return data, True
            data += chunk
    return data, False


def _reaped(pid: int) -> bool:
    deadline = time.monotonic() + REAP_SECONDS
    with contextlib.suppress(ChildProcessError):
        while not os.waitpid(pid, os.WNOHANG)[0]:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
    return True
