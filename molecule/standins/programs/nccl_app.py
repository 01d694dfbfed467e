"""A stand-in for a training job under NCCL Inspector: nccl-app [--children N].

It writes dumps only where the real library would. The rank on a throttled GPU is late. With --children, one task
starts a process per GPU, as torchrun does.
"""

from __future__ import annotations

import ctypes
import json
import os
import random
import socket
import time
from pathlib import Path

from .. import driver, options
from .cuda_app import cuda_devices

STEPS, STEP_US, TRANSFER_US, LATE_US = 40, 200_000, 5_000, 80_000


def main(arguments: list[str]) -> int:
    children = int(options.parse(arguments, "", ["children="], status=2).get("children", 1))
    task, tasks = (
        int(os.environ.get(f"SLURM_{name}", default)) for name, default in (("PROCID", 0), ("STEP_NUM_TASKS", 1))
    )
    first_gpu = int(os.environ.get("SLURM_LOCALID", 0)) * children
    for child in range(children):
        if os.fork() == 0:
            _train(task * children + child, tasks * children, first_gpu + child)
            os._exit(0)
    return int(any(os.wait()[1] for _ in range(children)))


def _number(name: str) -> int:
    text = os.environ.get(f"NCCL_INSPECTOR_{name}", "")
    return int(text) if text.isdecimal() else 0


def _inspector_runs() -> bool:
    try:
        loaded = hasattr(ctypes.CDLL(os.environ["NCCL_PROFILER_PLUGIN"]), "ncclProfiler_v5")
    except (KeyError, OSError):
        return False
    return loaded and _number("ENABLE") > 0 and _number("DUMP_THREAD_INTERVAL_MICROSECONDS") > 0


def exchange(rank: int, ranks: int, delay: int) -> list[int]:
    """Every rank's delay, through the shared home."""
    run = ".".join(os.environ.get(f"SLURM_{name}", "") for name in ("JOB_ID", "STEP_ID", "RESTART_COUNT"))
    meeting = Path(os.environ["HOME"], ".nccl-app", run)
    meeting.mkdir(parents=True, exist_ok=True)
    (meeting / f"{rank}={delay}").touch()
    while len(names := os.listdir(meeting)) < ranks:
        time.sleep(0.05)
    return [delay for _, delay in sorted(tuple(map(int, name.split("="))) for name in names)]


def _train(rank: int, ranks: int, gpu_number: int) -> None:
    gpus = cuda_devices()
    gpu = gpus[gpu_number % len(gpus)]
    driver.attach(gpus[0], 600)  # the idle context that ranks often leave on the first GPU
    driver.attach(gpu, 60_000)
    delays = exchange(rank, ranks, LATE_US * ("throttle" in gpu["faults"]))
    if not _inspector_runs() or not os.access(directory := os.environ["NCCL_INSPECTOR_DUMP_DIR"], os.W_OK):
        return
    chance, host, now = random.Random(1), socket.gethostname(), int(time.time()) * 10**6
    nodes = int(os.environ.get("SLURM_STEP_NUM_NODES", 1))
    header = {"id": "0x5eed", "comm_name": "unknown", "rank": rank, "n_ranks": ranks, "nnodes": nodes}
    with Path(directory, f"{host}-pid{os.getpid()}.log").open("w") as dump:
        os.fchmod(dump.fileno(), 0o666)
        for step in range(STEPS if ranks > 1 else 0):
            arrivals = [delay + chance.gauss(0, 500) for delay in delays]
            written = now - (STEPS - step) * (STEP_US + max(delays))
            metadata = {"inspector_output_format_version": "v4.0", "dump_timestamp_us": written, "hostname": host}
            us = int(max(arrivals) - arrivals[rank] + TRANSFER_US)
            operation = {"coll": "AllReduce", "coll_sn": step, "coll_msg_size_bytes": 1 << 28, "coll_exec_time_us": us}
            print(
                json.dumps({"header": header, "metadata": {**metadata, "pid": os.getpid()}, "coll_perf": operation}),
                file=dump,
            )
