"""Runs another program, and waits for a condition. Neither waits past its deadline."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
MAX_OUTPUT = 64 << 20
NOT_FOUND, TIMED_OUT = 127, 124  # as a shell would report them


class Completed(NamedTuple):
    returncode: int
    stdout: str
    stderr: str


def execute(
    command: Sequence[str],
    *,
    env: Mapping[str, str],
    seconds: float | None,
    stdin: bytes = b"",
    cwd: Path | None = None,
    one_stream: bool = False,
) -> Completed:
    """Output goes to files, not pipes, so neither an unkillable process nor a daemon that it left can block us."""
    # Not above, since the usual prolog starts no program.
    import subprocess
    import threading

    with _scratch() as given, _scratch() as output, _scratch() as errors:
        os.pwrite(given.fileno(), stdin, 0)
        try:
            process = subprocess.Popen(
                command,
                stdin=given,
                stdout=output,
                stderr=output if one_stream else errors,
                env=env,
                cwd=cwd,
                start_new_session=True,
            )
        except OSError as error:
            return Completed(NOT_FOUND, "", f"cannot start {command[0]}: {error.strerror}")
        # wait() with a timeout would poll, and notice the end up to 50 ms late.
        (waiter := threading.Thread(target=process.wait, daemon=True)).start()
        waiter.join(seconds)
        if process.returncode is not None:
            return Completed(process.returncode, _tail(output), _tail(errors))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        return Completed(TIMED_OUT, _tail(output), f"{_tail(errors)}\nno answer within {seconds:g} s")


def _scratch() -> BinaryIO:
    """In memory, so that a full disk does no harm. Conda's builds of Python cannot do that."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("gpuops"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


def _tail(file: BinaryIO) -> str:
    file.seek(max(os.fstat(file.fileno()).st_size - MAX_OUTPUT, 0))
    return file.read(MAX_OUTPUT).decode(errors="replace")


def wait_for(problem: Callable[[], str], timeout: float) -> str:
    """Poll until `problem` reports none. Returns the last problem, or "" once there is none."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while (found := problem()) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return found
