"""gpuops nccl hang on simulated dumps of 512 and 4,096 ranks."""

from __future__ import annotations

import json
import pickle
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .timing import judge, medians, run

FULL_RING = 2000  # entries
FAULTS = ("host", "skipped", "mismatch", "gpu")
TENSOR, STOPS_IN = 8, 2  # the ranks of a tensor-parallel group, and the place of its collective in a step
# As deep as the recordings with pipeline parallelism.
FRAMES = [{"name": f"call{line}", "filename": "/venv/torch/distributed/c10d.py", "line": line} for line in range(18)]
FRAMES += [{"name": "step", "filename": "/home/user/train.py", "line": 47}]
TIMEOUT = (
    "[rank{0}]:[E1229 05:14:34.7 ProcessGroupNCCL.cpp:689] [Rank {0}] Watchdog caught collective operation timeout\n"
)


def _calls(rank: int, ranks: int, steps: int) -> Iterator[tuple[str, str, int]]:
    """A step, as in the recordings with tensor and sharded data parallelism: group, collective and size."""
    tensor, data = str(1 + rank // TENSOR), str(1 + ranks // TENSOR + rank % TENSOR)
    step = [(data, "_all_gather_base", 256), (data, "_reduce_scatter_base", 512), (tensor, "all_reduce", 4096)]
    step += [(data, "all_reduce", 33024), ("0", "all_reduce", 1)]
    for _ in range(steps):
        yield from step


def _entries(rank: int, ranks: int, steps: int, fault: str, culprit: int) -> list[dict[str, Any]]:
    """The culprit's tensor group stops in the last step. The others get one collective further, or all but one do."""
    calls, stop = list(_calls(rank, ranks, steps)), (steps - 1) * 5 + STOPS_IN
    if rank == culprit:
        odd = {"host": [], "skipped": calls[stop + 1 :], "mismatch": [(*calls[stop][:2], 6144), *calls[stop + 1 :]]}
        calls[stop:] = odd.get(fault, calls[stop:])
    stop += rank // TENSOR != culprit // TENSOR
    numbers: dict[str, int] = {}
    entries = []
    for place, (group, name, size) in enumerate(calls):
        numbers[group] = numbers.get(group, 0) + 1
        started = fault == "gpu" and place == stop and rank != culprit
        created = 1_798_522_000_000_000_000 + place * 10**7
        entries.append(
            {
                "frames": list(FRAMES),
                "record_id": place,
                "pg_id": 0,
                "process_group": (group, "default_pg"),
                "thread_name": "python",
                "thread_id": "140450802934080",
                "collective_seq_id": numbers[group],
                "p2p_seq_id": 0,
                "op_id": numbers[group],
                "profiling_name": sys.intern(f"nccl:{name}"),
                "time_created_ns": created,
                "input_sizes": [[size]],
                "input_dtypes": ["Float"],
                "output_sizes": [[size]],
                "output_dtypes": ["Float"],
                "state": "completed" if place < stop else "started" if started else "scheduled",
                "time_discovered_started_ns": None,
                "time_discovered_completed_ns": created + 10**6 if place < stop else None,
                "retired": place < stop,
                "timeout_ms": 600_000,
                "is_p2p": False,
            }
        )
    return entries


def write(folder: Path, ranks: int, fault: str, culprit: int, entries: int) -> None:
    everyone = str(list(range(ranks)))
    folder.mkdir()
    for rank in range(ranks):
        first = rank - rank % TENSOR
        members = {
            "0": everyone,
            str(1 + rank // TENSOR): str(list(range(first, first + TENSOR))),
            str(1 + ranks // TENSOR + rank % TENSOR): str(list(range(rank % TENSOR, ranks, TENSOR))),
        }
        config = {name: {"name": name, "desc": "", "ranks": its} for name, its in members.items()}
        dump = {"version": "2.10", "pg_config": config, "entries": _entries(rank, ranks, entries // 5, fault, culprit)}
        (folder / f"gpu{rank // TENSOR}.task{rank}.rank_{rank}").write_bytes(pickle.dumps(dump, 2))
    (folder / "slurm.out").write_text("".join(TIMEOUT.format(rank) for rank in range(ranks) if rank != culprit))


def _seconds() -> tuple[float, float, bool]:
    """For 512 and for 4,096 ranks, and whether both culprits were named."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        commands, right = {}, True
        for ranks in (512, 4096):
            folder, fault, culprit = Path(scratch, str(ranks)), random.choice(FAULTS), random.randrange(ranks)
            write(folder, ranks, fault, culprit, FULL_RING)
            command = [sys.executable, "-m", "gpuops", "nccl", "hang", str(folder), "--json"]
            commands[f"{ranks} ranks"] = command
            named = [(its["rank"], its["cause"]) for its in json.loads(run(command))["culprits"]]
            print(f"{ranks} ranks: planted {culprit, fault}, named {named}")
            right &= named == [(culprit, fault)]
        seconds = medians(commands, rounds=3)
    return seconds["512 ranks"], seconds["4096 ranks"], right


def main() -> bool:
    small, large, right = _seconds()
    return all(
        [right, judge("4,096 ranks / 512 ranks", large / small, 10), judge("seconds for 4,096 ranks", large, 10)]
    )
