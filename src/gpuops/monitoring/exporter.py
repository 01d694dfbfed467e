"""Runs NVIDIA's exporter. If its profiling counters kill it, runs it again without them, until the next start."""

from __future__ import annotations

import contextlib
import re
import signal
import subprocess
import sys
from collections.abc import Sequence

from .textfile import Metrics

ALL_COUNTERS, PLAIN_COUNTERS = "/counters.csv", "/counters-without-profiling.csv"
_FATAL = re.compile(r"error watching fields: ([^\"\n]*)", re.IGNORECASE)
_OF_PROFILING = re.compile("profiling|non-root|not currently loaded|single pass|incompatible", re.IGNORECASE)
_DECLINED = re.compile(r"Not collecting DCP metrics: ([^\"\n]*)")


def fatal_reason(line: str) -> str:
    """Why the profiling counters cannot be watched, if this line of the log says so."""
    match = _FATAL.search(line)
    return match[1].strip() if match and _OF_PROFILING.search(match[1]) else ""


def main(command: Sequence[str]) -> int:
    # systemd signals the exporter too, and we stay to see it end.
    signal.signal(signal.SIGTERM, lambda *_: None)
    _say_profiling("")
    status, reason = _run(command)
    if not reason:
        return status
    print(f"gpuops: starting the exporter again, without the profiling counters: {reason}", flush=True)
    _say_profiling(reason)
    return _run([re.sub(f"{re.escape(ALL_COUNTERS)}$", PLAIN_COUNTERS, word) for word in command])[0]


def _run(command: Sequence[str]) -> tuple[int, str]:
    reason = ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as process:
        for line in process.stdout or ():
            sys.stdout.write(line)
            sys.stdout.flush()
            reason = reason or fatal_reason(line)
            if declined := _DECLINED.search(line):
                _say_profiling(declined[1])
    stopped = process.returncode in (0, -signal.SIGTERM, 128 + signal.SIGTERM)
    return (0, "") if stopped else (1, reason)


def _say_profiling(why_not: str) -> None:
    metrics = Metrics()
    metrics.add("dcgm_exporter_profiling", int(not why_not), reason=why_not)
    with contextlib.suppress(OSError):
        metrics.publish("dcgm-exporter")
