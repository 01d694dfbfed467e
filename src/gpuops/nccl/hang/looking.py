"""On a node: one look at a running job's ranks. Their dumps are read as the job's user, and so are their stacks."""

from __future__ import annotations

import contextlib
import json
import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from ... import child, files, processes, programs
from ..flight import asking, reader
from . import ranks, ras

DUMP_SECONDS, STACK_SECONDS, SECONDS = 10, 3, 20
MAX_FRAMES = 30
LIBRARY = Path(__file__).parents[3]


def look(uid: int, job_id: int, *, with_stacks: bool) -> dict[str, Any]:
    """Only a job's owner and root get more than an empty answer."""
    found: dict[str, Any] = {"processes": [], "pipes": [], "ras": {}}
    for (owner, group), pids in asking.processes_of(uid, job_id).items():
        outcome = child.collect(partial(_as_user, owner, group, pids), SECONDS)
        known = {
            its["pid"]: its for item in outcome.items for its in item.get("processes", ()) if its["pid"] in dict(pids)
        }
        found["ras"] = next((item["ras"] for item in outcome.items if item.get("ras")), found["ras"])
        if with_stacks:
            with ThreadPoolExecutor(8) as pool:
                for its, stack in zip(known.values(), pool.map(partial(_stack, owner, group), known)):
                    its["stack"] = stack
        found["processes"] += known.values()
        # PyTorch leaves a rank's pipe behind, which shows that the rank was here.
        for pipe in Path("/dev/shm").glob(f"gpuops-{job_id}.*.pipe"):
            with contextlib.suppress(OSError):
                found["pipes"] += [pipe.name] if pipe.lstat().st_uid == owner else []
    return found


def _as_user(uid: int, gid: int, pids: list[tuple[int, int]]) -> Iterator[dict[str, Any]]:
    if os.geteuid() != uid:
        child.become(uid, gid)
    listeners = list(asking.listeners_among(pids))
    yield {"processes": [_described(listener, None) for listener in listeners]}
    with contextlib.suppress(OSError):
        yield {"ras": ras.ask((processes.PROC / f"{pids[-1][0]}/environ").read_bytes(), dict(pids))}
    awake = [listener for listener in listeners if not _is_stopped(listener.pid)]
    for done in asking.in_turns(awake, DUMP_SECONDS):
        digests = reader.digests([listener.kept for listener in done], ranks.digest, ranks.LAST_ENTRIES)
        yield {"processes": list(map(_described, done, digests))}


def _is_stopped(pid: int) -> bool:
    return bool(re.search(r"(?m)^State:\s+[Tt]", files.value(processes.PROC / f"{pid}/status")))


def _described(listener: asking.Listener, digest: object) -> dict[str, Any]:
    own = {key: getattr(listener, key) for key in ("pid", "rank", "launcher", "prefix")}
    return {**own, "stopped": _is_stopped(listener.pid), "digest": digest, "time": time.time()}


def _stack(uid: int, gid: int, pid: int) -> list[str]:
    """Innermost first. py-spy only reads, and does not pause the process. Under Yama it needs this capability."""
    if not (program := next(LIBRARY.glob("py_spy-*.data/scripts/py-spy"), None)):
        return []
    rights = (
        f"--reuid={uid}",
        f"--regid={gid}",
        "--clear-groups",
        "--inh-caps=+sys_ptrace",
        "--ambient-caps=+sys_ptrace",
    )
    command = (str(program), "dump", "--nonblocking", "--json", f"--pid={pid}")
    result = programs.attempt(*(("setpriv", *rights) if not os.geteuid() else ()), *command, seconds=STACK_SECONDS)
    with contextlib.suppress(ValueError, KeyError, TypeError, StopIteration, RecursionError):
        threads = json.loads(result.output)
        main = next((its for its in threads if its["thread_name"] == "MainThread" or its["os_thread_id"] == pid), None)
        frames = (main or threads[-1])["frames"][:MAX_FRAMES] if threads else []
        return [f"{frame['name']} ({frame['filename']}:{frame['line']})"[:300] for frame in frames]
    return []
