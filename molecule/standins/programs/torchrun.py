"""A stand-in for PyTorch under torchrun: torchrun [--nproc-per-node N] train.py [OPTIONS] FILE.

It trains until FILE exists, and does not read train.py, whose options are --late RANK, --stuck RANK and --timeout S.
Its pipe and dumps follow DumpPipe and DebugInfoWriter of PyTorch 2.13: a pipe that cannot be made ends the job, a dump
that cannot be written does not, and the pipe is left behind. The late rank loads its data slowly,
and the stuck one never gets its batch. With --timeout, the others then give up as PyTorch's watchdog does.
"""

from __future__ import annotations

import contextlib
import math
import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from .. import driver, options
from .cuda_app import cuda_devices

STEPS, STEP_MS, LATE_MS, POLL_MS = 40, 230, 180, 100.1


class Plan(NamedTuple):
    ranks: int
    late: int
    stuck: int
    timeout: int
    began: float


def main(arguments: list[str]) -> int:
    script = arguments.index("train.py")
    children = int(options.parse(arguments[:script], "", ["nproc-per-node="], status=2).get("nproc-per-node", 1))
    chosen = options.parse(arguments[script + 1 : -1], "", ["late=", "stuck=", "timeout="], status=2)
    task, tasks = int(os.environ.get("SLURM_PROCID", 0)), int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))
    for child in range(children):
        if os.fork() == 0:
            gpus = cuda_devices()
            driver.attach(gpus[child % len(gpus)], 60_000)
            if "stuck" in chosen:
                (note := driver.directory(gpus[child % len(gpus)]) / "processes/waiting").unlink(missing_ok=True)
                note.write_text(str(os.getpid()))
            late, stuck, timeout = (int(chosen.get(key, -1)) for key in ("late", "stuck", "timeout"))
            plan = Plan(tasks * children, late, stuck, timeout, time.time())
            _train(task * children + child, plan, Path(arguments[-1]))
            os._exit(0)
    return int(any([os.wait()[1] for _ in range(children)]))  # noqa: C419  all are waited for


def _train(rank: int, plan: Plan, end: Path) -> None:
    pipe = None
    if stem := os.environ.get("TORCH_NCCL_DEBUG_INFO_PIPE_FILE"):
        Path(name := f"{stem}{rank}.pipe").unlink(missing_ok=True)
        os.mkfifo(name)
        pipe = os.open(name, os.O_RDONLY | os.O_NONBLOCK)
    if os.fork() == 0:  # a data loader, which inherits the pipe and never reads it
        while not end.exists() and os.getppid() != 1 and not 0 < plan.timeout < time.time() - plan.began:
            time.sleep(0.2)
        os._exit(0)
    print(f"rank {rank} is pid {os.getpid()}", flush=True)
    while not end.exists():
        load_batch() if rank == plan.stuck else time.sleep(1)
        if 0 < plan.timeout < time.time() - plan.began:
            work = f"WorkNCCL(SeqNum={STEPS}, OpType=ALLREDUCE, Timeout(ms)={plan.timeout * 1000})"
            words = (
                "Received a dump signal"
                if rank == plan.stuck
                else f"Watchdog caught collective operation timeout: {work}"
            )
            print(
                f"[rank{rank}]:[E1229 05:14:34.716806253 ProcessGroupNCCL.cpp:689] [Rank {rank}] {words}",
                file=sys.stderr,
            )
            _dump(rank, plan)
            os.abort()
        with contextlib.suppress(BlockingIOError):
            if pipe is not None and os.read(pipe, 128):
                _dump(rank, plan)


def load_batch() -> None:
    time.sleep(1)


def _dump(rank: int, plan: Plan) -> None:
    ranks, late = plan.ranks, plan.late
    step_ms, entries = STEP_MS + LATE_MS * (late >= 0), []
    start = (plan.began if plan.stuck >= 0 else time.time()) * 1000 - STEPS * step_ms
    first = 0 if plan.stuck >= 0 else int((time.time() - plan.began) * 1000 / step_ms)
    for step in range(STEPS):
        done = start + (step + 1) * step_ms
        entry: dict[str, Any] = {
            "record_id": step,
            "process_group": ("0", "default_pg"),
            "collective_seq_id": first + step + 1,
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
    if plan.stuck >= 0:
        waiting = {**entries.pop(), "state": "scheduled", "retired": False, "time_discovered_completed_ns": None}
        entries += [waiting] * (rank != plan.stuck)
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
