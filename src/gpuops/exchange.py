"""One request and one answer between hosts. The request is a munge credential, and the answer is a line of JSON."""

from __future__ import annotations

import contextlib
import json
import random
import re
import signal
import socket
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

from . import programs, slurm
from .errors import Failure

CONNECT_SECONDS, REQUEST_SECONDS, BUSY_SECONDS, HEAD_SECONDS = 3, 5, 60, 30
MAX_ANSWER = 16 << 20


def credential(payload: str) -> str:
    """Only root can open it."""
    result = programs.attempt("munge", "--restrict-uid=0", seconds=slurm.SECONDS, stdin=payload.encode())
    if result.status:
        raise Failure(f"munge: {result.complaint}")
    return result.output.strip()


def ask(address: str, port: int, request: str, seconds: float) -> dict[str, Any]:
    """A host serves a few callers at a time, which protects its jobs, and hangs up on the others unread."""
    deadline, pause = time.monotonic() + BUSY_SECONDS, 0.1
    while time.monotonic() < deadline:
        try:
            with contextlib.suppress(ConnectionResetError, BrokenPipeError):
                if line := _once(address, port, request, seconds):
                    answer = dict(json.loads(line))
                    if "error" in answer:
                        raise Failure(answer["error"])
                    return answer
        except (OSError, ValueError) as error:
            raise Failure(getattr(error, "strerror", None) or str(error)) from error
        time.sleep(random.uniform(0, pause))
        pause = min(2 * pause, 2)
    raise Failure(f"it was too busy to answer for {BUSY_SECONDS} s")


def ask_head(unit: str, port: int, request: Mapping[str, Any], *, only_first: bool = False) -> dict[str, Any]:
    """Of two heads, the first that answers."""
    problems = []
    for name, address in list(slurm.controllers().items())[: 1 if only_first else None]:
        try:
            return ask(address, port, credential(json.dumps({"format": 1, **request})), HEAD_SECONDS)
        except Failure as failure:
            problems.append(f"{unit} on {name}, port {port}: {failure}")
    raise Failure("; ".join(problems) or "scontrol show config names no controller")


def _once(address: str, port: int, request: str, seconds: float) -> bytes:
    with socket.create_connection((address, port), CONNECT_SECONDS) as connection:
        connection.settimeout(seconds)
        connection.sendall(request.encode() + b"\n")
        with connection.makefile("rb") as stream:
            return stream.readline(MAX_ANSWER)


def received(max_bytes: int) -> tuple[int, str]:
    """Who asks, and for what. systemd has made the connection this program's standard input."""
    signal.alarm(REQUEST_SECONDS)
    request = sys.stdin.buffer.readline(max_bytes)
    signal.alarm(0)
    result = programs.attempt("unmunge", "--keys=UID", seconds=REQUEST_SECONDS, stdin=request)
    if result.status or not (opened := re.fullmatch(r"UID:[^\n]*\((\d+)\)\n*(.*)", result.output, re.DOTALL)):
        raise Failure(f"munge refuses the request: {result.complaint}")
    return int(opened[1]), opened[2]


def serve(answer_to: Callable[[int, Any], Mapping[str, Any]], max_bytes: int) -> int:
    """The other end of ask_head. `answer_to` gets the caller's uid and the request."""
    try:
        uid, payload = received(max_bytes)
        answer = answer_to(uid, json.loads(payload))
    except (Failure, OSError) as failure:
        answer = {"error": str(failure)}
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        answer = {"error": "this service does not understand the request"}
    print(json.dumps({"format": 1, **answer}))
    return 0
