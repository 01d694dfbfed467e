"""Reads Flight Recorder's dumps. A job wrote them, so they are parsed in a child that is never root, as plain data."""

from __future__ import annotations

import gc
import importlib
import json
import math
import multiprocessing
import os
import re
import resource
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from ... import child, text
from . import pickles

MAX_MB = 64
MAX_MEMORY = 2 << 30
BATCH, BATCH_SECONDS, WORKERS = 64, 120, 8
NOBODY = 65534
# The SPANK plugin's prefix is HOST.taskN.rank_, and a dump that was asked for gains its launcher's pid and its own.
_OUR_NAME = re.compile(r"(?P<host>.+)\.task(?P<task>\d+)(?:\.launcher(?P<launcher>\d+)\.pid(?P<pid>\d+))?\.rank_")
_RANK = re.compile(r"(?P<prefix>.*?)(?P<rank>\d{1,7})(?:\.json|\.pkl|\.pickle)?(?:\.gz)?", re.DOTALL)
_BYTES = {"Double": 8, "Long": 8, "Float": 4, "Int": 4, "Half": 2, "BFloat16": 2}


class Origin(NamedTuple):
    """A dump holds none of this. It is in the file's name."""

    rank: int
    host: str | None = None
    task: int | None = None
    launcher: int | None = None
    pid: int | None = None


class Entry(NamedTuple):
    group: str  # its name, which is the same on every rank
    name: str  # such as all_reduce, or send 0->1
    is_p2p: bool
    number: int  # collectives and messages are counted separately in each group
    size: int  # in bytes
    created_us: float
    completed_us: float | None  # when the watchdog noticed
    duration_us: float | None  # on the GPU; only with TORCH_NCCL_ENABLE_TIMING=1
    frames: list[Any]
    state: str = "completed"  # or scheduled; or started, with TORCH_NCCL_ENABLE_TIMING=1
    retired: bool = True  # the watchdog has seen its end
    tensor: str = ""  # such as 4096 Float
    timeout_s: float = 600


class Dump(NamedTuple):
    groups: dict[str, Sequence[int]]  # global ranks
    entries: list[Entry]
    wrapped: bool


def origin_of(path: Path) -> Origin | None:
    if not (name := _RANK.fullmatch(path.name)):
        return None
    if not (ours := _OUR_NAME.fullmatch(name["prefix"])):
        return Origin(int(name["rank"]))
    numbers = (int(ours[key]) if ours[key] else None for key in ("task", "launcher", "pid"))
    return Origin(int(name["rank"]), ours["host"], *numbers)


def digests(paths: list[Path], digest: Callable[[Dump], Any], last: int = 0) -> list[Any]:
    """What `digest` makes of each dump, or of its `last` entries. It must suit JSON. None is for a damaged file."""
    batches = [paths[start : start + BATCH] for start in range(0, len(paths), BATCH)]
    if len(batches) <= 2:
        return [result for batch in batches for result in _batch(digest, last, batch)]
    with ProcessPoolExecutor(min(WORKERS, os.cpu_count() or 1), multiprocessing.get_context("fork")) as pool:
        return [result for results in pool.map(partial(_batch, digest, last), batches) for result in results]


def _batch(digest: Callable[[Dump], Any], last: int, paths: list[Path]) -> list[Any]:
    def produce(left: list[Path]) -> Iterator[Any]:
        files = [path.open("rb") for path in left]
        _confine()
        gc.disable()  # plain data is freed without it, and it would take half the time
        for file in files:
            try:
                size = min(os.fstat(file.fileno()).st_size, (MAX_MB << 20) + 1)
                yield digest(_parse(file.read(size), last))
            except Exception:  # a damaged pickle can raise nearly anything
                yield None

    results: list[Any] = []
    while len(results) < len(paths):
        outcome = child.collect(partial(produce, paths[len(results) :]), BATCH_SECONDS)
        results += outcome.items + [None] * bool(outcome.error)
    return results[: len(paths)]


def _confine() -> None:
    for module in ("gzip", "encodings.utf_8_sig"):  # parsing may need them, and only root may be able to read Python
        importlib.import_module(module)
    if not os.geteuid():
        child.become(NOBODY, NOBODY)
    used = int(Path("/proc/self/statm").read_text().split()[0]) if Path("/proc/self/statm").exists() else None
    if used and resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (used * resource.getpagesize() + MAX_MEMORY,) * 2)


def _parse(data: bytes, last: int) -> Dump:
    data = text.unpacked(data, MAX_MB, "the dump")
    if data.startswith(b"\x80"):
        found = pickles.load_end(data, last) if last else pickles.load(data)
    else:
        found = json.loads(data)
    entries = (found.get("entries") or [])[-last:]
    groups = {_text(name): _ranks(group["ranks"]) for name, group in found.get("pg_config", {}).items()}
    return Dump(groups, list(map(_entry, entries)), bool(entries and entries[0]["record_id"]))


def _text(value: Any) -> str:
    """Not str(), which would spell out a list that holds itself a billion times."""
    return "" + value[:200]  # type: ignore[no-any-return]


def _ranks(ranks: Any) -> Sequence[int]:
    return _listed(ranks) if isinstance(ranks, str) else [int(rank) for rank in ranks]


@lru_cache(64)  # every rank lists all ranks
def _listed(ranks: str) -> Sequence[int]:
    found = [int(rank) for rank in json.loads(ranks)]
    evenly = range(found[0], found[-1] + 1, found[1] - found[0]) if found[1:] and found[1] > found[0] else range(0)
    return evenly if len(evenly) == len(found) and list(evenly) == found else found


def _entry(entry: dict[str, Any]) -> Entry:
    count = size = 0
    types = entry.get("input_dtypes") or [""] * len(entry["input_sizes"])
    for shape, dtype in zip(entry["input_sizes"], types):
        count += (elements := int(math.prod(shape)))
        size += elements * _BYTES.get(dtype, 1)
    completed, duration = entry.get("time_discovered_completed_ns"), entry.get("duration_ms")
    return Entry(
        _text(entry["process_group"][0]),
        _text(entry["profiling_name"]).removeprefix("nccl:"),
        bool(entry["is_p2p"]),
        int(entry["p2p_seq_id" if entry["is_p2p"] else "collective_seq_id"]),
        size,
        int(entry["time_created_ns"]) / 1000,
        int(completed) / 1000 if completed else None,
        float(duration) * 1000 if duration is not None and 0 <= duration < 1e9 else None,
        entry.get("frames") or [],
        _text(entry.get("state", "completed")),
        bool(entry.get("retired", True)),
        f"{count} {_text(types[0])}".strip() if entry["input_sizes"] else "",
        int(entry.get("timeout_ms", 600_000)) / 1000,
    )


def callers_line(entry: Entry) -> str | None:
    """The innermost frame that is not PyTorch's."""
    for frame in entry.frames:
        if "/torch/" not in (name := _text(frame["filename"])):
            return f"{name}, line {int(frame['line'])}, in {_text(frame['name'])}"
    return None
