"""Asks a running job's ranks on this node for their dumps, as the job's user.

Pipes are reached through the descriptors of the processes that read them. That works inside any container, says which
process has which rank, and still reaches a program whose pipe a second one with the same ranks has replaced.
"""

from __future__ import annotations

import contextlib
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ... import child, files, processes, programs

# A process's first dump imports the code that names its frames, which was seen to take 9 s.
ROUND_SECONDS, SECONDS = 25, 55
NOBODY_LISTENS = (
    "No process of the job could be asked for a Flight Recorder dump. That takes PyTorch with NCCL, and the TORCH_ "
    "variables that the job was started with. A task gets a pipe to ask through only if it is known to run one program "
    "at a time, such as torchrun, or Python with one task for each GPU. Start each with its own srun, or give each its "
    "own prefix in TORCH_NCCL_DEBUG_INFO_PIPE_FILE."
)
_PIPE_PREFIX = re.compile(rb"(?:^|\0)TORCH_NCCL_DEBUG_INFO_PIPE_FILE=([^\0]+)")
_PREFIX = re.compile(rb"(?:^|\0)TORCH_NCCL_DEBUG_INFO_TEMP_FILE=(/[^\0]*\.task\d+\.rank_)\0")
_OWN_PREFIX = re.compile(rb"(?:^|\0)TORCH_FR_DUMP_TEMP_FILE=")  # the job has chosen a place that we do not read


class Listener(NamedTuple):
    pid: int
    launcher: int
    rank: int
    pipe: Path
    prefix: str

    @property
    def dump(self) -> Path:
        """Where the process sees it."""
        return Path(f"{processes.PROC}/{self.pid}/root{self.prefix}{self.rank}")

    @property
    def kept(self) -> Path:
        """A name that says whose it is, and that no dump at a timeout overwrites."""
        task = self.prefix.removesuffix(".rank_").rpartition(".")[2]  # mpirun may have brought it from another host
        return self.dump.with_name(
            f"{os.uname().nodename}.{task}.launcher{self.launcher}.pid{self.pid}.rank_{self.rank}"
        )


def ask(uid: int, job_id: int) -> dict[str, int]:
    """Returns how many ranks were asked, and how many wrote a dump."""
    owners = processes_of(uid, job_id)
    answers = [item for ids, own in owners.items() for item in child.collect(partial(_as, *ids, own), SECONDS).items]
    return {"asked": sum(asked for asked, _ in answers), "dumped": sum(dumped for _, dumped in answers)}


def processes_of(uid: int, job_id: int) -> dict[tuple[int, int], list[tuple[int, int]]]:
    """Each with its parent, by user and group. Only a job's owner and root get any."""
    owners = defaultdict(list)
    for process in sorted(processes.of_job(job_id), key=lambda process: process.started):
        status = files.value(processes.PROC / f"{process.pid}/status")
        found = re.search(r"(?ms)^PPid:\s+(\d+).*^Uid:\s+(\d+).*^Gid:\s+(\d+)", status)
        if found and uid in (0, int(found[2])):
            owners[int(found[2]), int(found[3])].append((process.pid, int(found[1])))
    return owners


def _as(uid: int, gid: int, pids: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    if os.geteuid() != uid:
        child.become(uid, gid)
    listeners = list(listeners_among(pids))
    yield len(listeners), 0
    yield from ((0, len(done)) for done in in_turns(listeners, ROUND_SECONDS))


def in_turns(waiting: list[Listener], seconds: float) -> Iterator[list[Listener]]:
    """Those that have written their dump. Those that write to the same file take turns."""
    while waiting:
        turn = list({(listener.prefix, listener.rank): listener for listener in waiting}.values())
        yield (done := _collect(turn, seconds))
        # A dump that is still to come would be taken for the next one's.
        free = {(listener.prefix, listener.rank) for listener in done}
        waiting = [
            listener for listener in waiting if listener not in turn and (listener.prefix, listener.rank) in free
        ]


def listeners_among(pids: list[tuple[int, int]]) -> Iterator[Listener]:
    """`pids` are the oldest first, since a rank's data loaders inherit its pipe."""
    seen = set()
    for pid, parent in pids:
        with contextlib.suppress(OSError):
            variables = (processes.PROC / f"{pid}/environ").read_bytes()
            prefix, pipe_prefix = _PREFIX.search(variables), _PIPE_PREFIX.search(variables)
            if _OWN_PREFIX.search(variables) or not prefix or not pipe_prefix:
                continue
            # Only the file's name counts, since the job may have named its folder through a link or a relative path.
            stem = re.escape(os.fsdecode(pipe_prefix[1]).rpartition("/")[2])
            pipe = re.compile(rf".*/{stem}(\d+)\.pipe(?: \(deleted\))?")
            for descriptor in (processes.PROC / f"{pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    if name := pipe.fullmatch(os.readlink(descriptor)):
                        status = descriptor.stat()
                        if stat.S_ISFIFO(status.st_mode) and (status.st_dev, status.st_ino) not in seen:
                            seen.add((status.st_dev, status.st_ino))
                            yield Listener(pid, parent, int(name[1]), descriptor, os.fsdecode(prefix[1]))


def _collect(listeners: list[Listener], seconds: float) -> list[Listener]:
    before = {listener: _state(listener.dump) for listener in listeners}
    waiting, done = {listener: before[listener] for listener in listeners if _knock(listener)}, []

    def all_written() -> bool:
        for listener, last in list(waiting.items()):
            waiting[listener] = now = _state(listener.dump)
            if now and now == last and now != before[listener] and _keep(listener):
                done.append(listener)
                del waiting[listener]
        return not waiting

    programs.wait_until(all_written, seconds)
    return done


def _knock(listener: Listener) -> bool:
    try:
        with open(os.open(listener.pipe, os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY), "wb", buffering=0) as pipe:
            pipe.write(b"1\n")
    except OSError:
        return False
    return True


def _state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if status.st_size else None


def _keep(listener: Listener) -> bool:
    """Once it is whole."""
    try:
        with listener.dump.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            if file.read() != b".":  # a pickle's end
                return False
        listener.dump.rename(listener.kept)
    except OSError:
        return False
    return True
