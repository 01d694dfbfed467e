"""A stand-in for PyTorch under torchrun: torch-app [--children N] [--late RANK] FILE. It trains until FILE exists.

Its pipe and dumps follow DumpPipe and DebugInfoWriter of PyTorch 2.13: a pipe that cannot be made ends the job, a dump
that cannot be written does not, and the pipe is left behind. The late rank loads its data slowly.
"""

from __future__ import annotations

import contextlib
import math
import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any

from .. import driver, options
from .cuda_app import cuda_devices

STEPS, STEP_MS, LATE_MS, POLL_MS = 40, 230, 180, 100.1


def main(arguments: list[str]) -> int:
    chosen = options.parse(arguments[:-1], "", ["children=", "late="], status=2)
    children = int(chosen.get("children", 1))
    task, tasks = int(os.environ.get("SLURM_PROCID", 0)), int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))
    for child in range(children):
        if os.fork() == 0:
            gpus = cuda_devices()
            driver.attach(gpus[child % len(gpus)], 60_000)
            _train(task * children + child, tasks * children, int(chosen.get("late", -1)), Path(arguments[-1]))
            os._exit(0)
    return int(any([os.wait()[1] for _ in range(children)]))  # noqa: C419  all are waited for


def _train(rank: int, ranks: int, late: int, end: Path) -> None:
    pipe = None
    if stem := os.environ.get("TORCH_NCCL_DEBUG_INFO_PIPE_FILE"):
        Path(name := f"{stem}{rank}.pipe").unlink(missing_ok=True)
        os.mkfifo(name)
        pipe = os.open(name, os.O_RDONLY | os.O_NONBLOCK)
    if os.fork() == 0:  # a data loader, which inherits the pipe and never reads it
        while not end.exists():
            time.sleep(0.2)
        os._exit(0)
    print(f"rank {rank} is pid {os.getpid()}", flush=True)
    while not end.exists():
        time.sleep(1)
        with contextlib.suppress(BlockingIOError):
            if pipe is not None and os.read(pipe, 128):
                _dump(rank, ranks, late)


def _dump(rank: int, ranks: int, late: int) -> None:
    step_ms, entries = STEP_MS + LATE_MS * (late >= 0), []
    start = time.time() * 1000 - STEPS * step_ms
    for step in range(STEPS):
        done = start + (step + 1) * step_ms
        entry: dict[str, Any] = {
            "record_id": step,
            "process_group": ("0", "default_pg"),
            "collective_seq_id": step + 1,
            "p2p_seq_id": 0,
            "is_p2p": False,
            "profiling_name": "nccl:all_reduce",
            "input_sizes": [[1 << 24]],
            "input_dtypes": ["Float"],
            "frames": [{"filename": "train.py", "line": 47, "name": "step"}],
            "time_created_ns": int((done - step_ms + 5 + LATE_MS * (rank == late)) * 1e6),
            "time_discovered_completed_ns": int(math.ceil(done / POLL_MS) * POLL_MS * 1e6),
        }
        entries.append(entry)
    config = {"0": {"name": "0", "desc": "default_pg", "ranks": str(list(range(ranks)))}}
    prefix = os.environ.get(
        "TORCH_NCCL_DEBUG_INFO_TEMP_FILE", os.path.expanduser("~/.cache/torch/comm_lib_trace_rank_")
    )
    prefix = os.environ.get("TORCH_FR_DUMP_TEMP_FILE", prefix)
    try:
        Path(f"{prefix}{rank}").write_bytes(
            pickle.dumps({"version": "2.10", "pg_config": config, "entries": entries}, 2)
        )
    except OSError as error:
        print(f"Error opening file for writing Flight Recorder debug info: {error}", file=sys.stderr)
