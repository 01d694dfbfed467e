"""Finds the errors in a job's output, and tells the first from those that only follow from it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MAX_LINE, MAX_ERRORS = 1000, 100_000
SURVIVED_LINES = 200  # a program that prints this much more has got over an error
LINES_PER_RANK = 50  # that the others may still print after one rank has failed

# Errors of a rank's own.
EXCEPTION, GPU_OOM, HOST_OOM, SIGNAL, EXIT = "exception", "gpu-oom", "host-oom", "signal", "exit"
OWN = (EXCEPTION, GPU_OOM, HOST_OOM, SIGNAL)
SHELL = "shell"  # scripts often go on after one, so it counts only if nothing else does
OUR_PIPE = "our pipe"  # PyTorch aborted over Flight Recorder's pipe, while the task's other programs may have gone on
# What others' errors lead to, and what a rank says that it goes on from.
TIMEOUT, PEER_GONE, TOLD, STOPPED, CAUGHT = "timeout", "peer gone", "told to dump", "stopped", "caught"
# Slurm's last words.
TIME_LIMIT, PREEMPTION, NODE_FAILURE = "TIME LIMIT", "PREEMPTION", "NODE FAILURE"


class Error(NamedTuple):
    kind: str
    text: str
    rank: int | None = None
    host: str | None = None
    pid: int | None = None
    task: int | None = None  # Slurm's
    where: str | None = None  # the last frame of its traceback


# What srun --label, torchrun --tee and PyTorch put before a line.
_PREFIX = re.compile(r" *(?:\d+: )?(?:\[[a-z_]+\d+\]:(?=\[rank))?(?:\[rank(\d{1,7})\]:|\[default\d+\]:)? ?")
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_FOLLOWS = (
    r"remote process exited|ncclRemoteError|Connection (?:reset|closed) by|DistStoreError|DistNetworkError|Broken pipe"
    r"|communicator was aborted|Failed to recv|ncclSystemError"
)
# The first that matches holds.
_RULES = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        (OUR_PIPE, r"Error [a-z ]+ named pipe /dev/shm/gpuops-"),
        (TIMEOUT, r"Watchdog caught collective operation timeout|Timed out waiting \d+ms for (?:send|recv)"),
        (TOLD, r"Received a dump signal|Observed flight recorder dump signal"),
        ("", r"(?i)^(?!.*(?:nccl|c10d|gloo|TCPStore))(?=.*(?:warn|retry|reconnect)).*(?:Connection|Broken pipe)"),
        (PEER_GONE, _FOLLOWS),
        (HOST_OOM, r"^(?:\[[\d:T.-]+\] |slurmstepd\S*: )error: Detected \d+ oom.kill event|^MemoryError\b"),
        (STOPPED, r"closing signal SIGTERM|SignalException|error: \*\*\* (?:STEP|JOB) .* CANCELLED|: Terminated$"),
        (GPU_OOM, r"^[\w.]*(?:Error|Exception)\b.*(?:CUDA(?: error:)? out of memory|RESOURCE_EXHAUSTED|ALLOC_FAILED)"),
        (GPU_OOM, r"Cuda failure (?:2 )?'out of memory'|^CUDA error: out of memory|^[\w.]*OutOfMemoryError"),
        ("", r"ChildFailedError|^Exception raised from|^terminate called|CalledProcessError"),
        (EXCEPTION, r"^(?:[\w.]*(?:Error|Exception)|KeyboardInterrupt)(?::|$)|^CUDA error: |^ +what\(\): "),
        (SHELL, r": (?:command not found|No such file or directory|Permission denied)$|: can't open file"),
        (SIGNAL, r"\b(?:Segmentation fault|Bus error|Illegal instruction)\b|^srun: error: .*: Killed$|: +\d+ Killed "),
        (CAUGHT, r"(?i)out of memory|\bOOM\b|\bskipping (?:\w+ )?(?:batch|step|iteration)"),
    )
]
_ANY = re.compile(
    r"rror|xception|imeout|imed out|ignal|ancel|ANCEL|Killed|fault|OOM|oom|memory|kipping|Terminated|Interrupt|Illegal"
    r"|found$|directory|denied$|what\(\)|onnection|Broken|aborted|Failed to|exitcode|Root Cause"
)
_NOISE = re.compile(r"frame #|#\d+ |\s|$|Traceback|srun: |\[?[EW]\d{4} |=+$|-+$|\[\d+\]:")
_FRAME = re.compile(r' +File "(.*)", line (\d+), in (.*)')
_FIELD = re.compile(r" +(host|rank|exitcode) +: (-?\d+|\S+)(?: \(pid: (\d+)\))?")
_TASK = re.compile(r"srun: error: (\S+): task (\d+): ")
_ENDED_BY = re.compile(r"error: \*\*\* JOB \d+ ON \S+ CANCELLED AT \S+ DUE TO (TIME LIMIT|PREEMPTION|NODE FAILURE)")


def scan(lines: Iterable[str], rank: int | None = None) -> list[Error]:
    """In the order of the output. `rank` is for a file that holds one rank's alone."""
    found: list[tuple[int, Error]] = []
    ordinary = 0
    for error in _errors(lines, rank):
        if not error:
            ordinary += 1
        elif len(found) < MAX_ERRORS:
            found.append((ordinary, error))
    # A rank's traceback that PyTorch has labelled was not caught. Only a restart gets over it.
    ranks = max((error.rank + 1 for _, error in found if error.rank is not None and rank is None), default=0)

    def allowance(error: Error) -> int:
        return SURVIVED_LINES + LINES_PER_RANK * ranks * (error.rank is not None and error.kind != CAUGHT)

    return [error for at, error in found if error.kind == OUR_PIPE or ordinary - at <= allowance(error)]


def _errors(lines: Iterable[str], own_rank: int | None) -> Iterator[Error | None]:
    """None stands for an ordinary line."""
    frames: dict[int | None, str] = {}
    summary: dict[str, str] = {}  # of one worker, in torchrun's list
    is_root_cause = False
    for whole in lines:
        line = whole[:MAX_LINE].rstrip("\r\n")
        line = _ESCAPE.sub("", line) if "\x1b" in line else line
        prefix = _PREFIX.match(line) if line[:1] == "[" or line.lstrip()[:1].isdigit() else None
        rank = int(prefix[1]) if prefix and prefix[1] else own_rank
        line = line[prefix.end() :] if prefix else line
        if frame := _FRAME.match(line):
            if "/site-packages/" not in frame[1] and not frame[1].startswith("<"):
                frames[rank] = f"{frame[1]}, line {frame[2]}, in {frame[3]}"
        elif field := _FIELD.match(line):
            summary[field[1]] = field[2]
            if field[1] == "exitcode" and summary.get("rank", "").isdecimal():
                yield _of_torchrun(summary, field[3], is_root_cause=is_root_cause)
                summary, is_root_cause = {}, False
        elif not _ANY.search(line):
            yield from () if _NOISE.match(line) else (None,)
        elif line.startswith("Root Cause"):
            is_root_cause = True
        elif ended := _ENDED_BY.search(line):
            yield Error(ended[1], line)
        elif kind := next((kind for kind, rule in _RULES if rule.search(line)), ""):
            task = _TASK.match(line)
            host, number = (task[1], int(task[2])) if task else (None, None)
            yield Error(kind, line.strip()[:300], rank, host, None, number, frames.get(rank) if kind in OWN else None)


def _of_torchrun(summary: dict[str, str], pid: str | None, *, is_root_cause: bool) -> Error:
    """A status, or an abort, may follow from another rank's end. The other signals do not."""
    status = summary["exitcode"]
    kind = STOPPED if status in ("-15", "-2") or (not is_root_cause and status == "-9") else EXIT
    if is_root_cause and status.startswith("-") and status not in ("-15", "-2", "-6"):
        kind = SIGNAL
    text = f"it was ended by signal {status[1:]}" if status.startswith("-") else f"it ended with status {status}"
    return Error(kind, text, int(summary["rank"]), summary.get("host"), int(pid) if pid else None)


def own_errors(errors: Iterable[Error]) -> list[Error]:
    """Those that do not follow from another rank's. A rank that has first lost a peer is only a victim."""
    victims: set[int | None] = set()
    found = []
    for error in errors:
        if error.kind in (TIMEOUT, PEER_GONE):
            victims.add(error.rank)
        elif error.kind == HOST_OOM or (error.kind in OWN and error.rank not in victims):
            found.append(error)
    return found
