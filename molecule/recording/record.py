"""Records real training with planted faults, with NCCL Inspector and Flight Recorder. Four ranks share one GPU.

    python -m recording.record OUTPUT LIBRARY JOB...

LIBRARY is Inspector's. A JOB is LAYOUT-FAULT-RANK-MILLISECONDS, such as pp-data-2-100, and may end in -timed for
TORCH_NCCL_ENABLE_TIMING=1, or in -ahead for a host that reads the loss only every fifth step.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.distributed as dist

from .layouts import LAYOUTS, MICROBATCHES

RANKS, STEPS, SECONDS = 4, 32, 40
# NCCL refuses two ranks on one GPU unless it takes them for two hosts.
SHARING = {
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    "NCCL_P2P_DISABLE": "1",
    "NCCL_SHM_DISABLE": "1",
    "NCCL_NVLS_ENABLE": "0",
    "NCCL_MAX_CTAS": "2",
}
INSPECTOR = {
    "NCCL_INSPECTOR_ENABLE": "1",
    "NCCL_INSPECTOR_DUMP_THREAD_INTERVAL_MICROSECONDS": "500000",
    "NCCL_INSPECTOR_DUMP_MIN_SIZE_BYTES": "0",
}
# The steps in which the host pauses.
PAUSES = {
    "data": range(STEPS),
    "all": range(STEPS),
    "half": range(STEPS // 2, STEPS),
    "gc": range(7, STEPS, 8),
    "once": range(19, 20),
}
CYCLES_PER_MS = 1_900_000


class Job(NamedTuple):
    layout: str
    fault: str
    culprit: int
    ms: int
    option: str = ""

    @classmethod
    def named(cls, name: str) -> Job:
        layout, fault, culprit, ms, *option = name.split("-")
        return cls(layout, fault, int(culprit), int(ms), *option)


def run_rank(job: Job, rank: int, library: str, folder: Path, scratch: Path) -> None:
    os.environ.update(SHARING, **INSPECTOR, NCCL_HOSTID=f"host{rank}", NCCL_PROFILER_PLUGIN=library)
    os.environ.update(
        NCCL_INSPECTOR_DUMP_DIR=str(folder),
        TORCH_NCCL_DEBUG_INFO_TEMP_FILE=str(folder / f"{os.uname().nodename}.task{rank}.rank_"),
        TORCH_NCCL_DEBUG_INFO_PIPE_FILE=str(scratch / "ask"),
        TORCH_NCCL_ENABLE_TIMING=str(int(job.option == "timed")),
    )
    torch.set_default_device("cuda:0")
    torch.set_num_threads(1)
    dist.init_process_group("nccl", f"file://{scratch}/store", rank=rank, world_size=RANKS)
    burdens: list[tuple[Any, Any]] = []
    calls = MICROBATCHES if job.layout in ("pp", "ppclip") else 1

    def burden() -> None:
        if job.fault == "gpu" and rank == job.culprit:
            burdens.append((torch.cuda.Event(True), torch.cuda.Event(True)))
            burdens[-1][0].record()
            torch.cuda._sleep(job.ms * CYCLES_PER_MS // calls)
            burdens[-1][1].record()

    step, ends = LAYOUTS[job.layout](burden), []
    pauses = PAUSES.get(job.fault, range(0)) if rank == job.culprit or job.fault == "all" else range(0)
    for number in range(STEPS):
        if number in pauses:
            time.sleep(job.ms / 1000)
        loss = step()
        if job.option != "ahead" or number % 5 == 4:
            loss.item()
        ends.append(time.monotonic())
    torch.cuda.synchronize()
    time.sleep(0.2)
    (scratch / f"ask{rank}.pipe").write_text("1\n")
    time.sleep(1.6)  # PyTorch looks at the pipe once a second
    on_gpu = [start.elapsed_time(end) for start, end in burdens]
    result = {
        "pid": os.getpid(),
        "delay_ms": round(calls * statistics.median(on_gpu), 1) if on_gpu else job.ms,
        "times": STEPS if on_gpu else len(pauses),
        "median_step_ms": round(1000 * statistics.median(b - a for a, b in zip(ends, ends[1:])), 1),
    }
    (scratch / f"{rank}.json").write_text(json.dumps(result))


def record(name: str, library: str, output: Path) -> dict[str, Any] | None:
    job, folder = Job.named(name), output / name
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as directory:
        scratch, fork = Path(directory), multiprocessing.get_context("fork")
        ranks = [fork.Process(target=run_rank, args=(job, rank, library, folder, scratch)) for rank in range(RANKS)]
        for process in ranks:
            process.start()
        deadline = time.monotonic() + SECONDS
        while any(p.is_alive() for p in ranks) and not any(p.exitcode for p in ranks) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in ranks:
            process.kill()
        results = [json.loads(path.read_text()) for path in sorted(scratch.glob("*.json"))]
    if len(results) < RANKS:
        return None
    faulty = job.fault not in ("none", "all")
    return {
        **results[job.culprit],
        "pid": results[job.culprit]["pid"] if faulty else None,
        "culprit_rank": job.culprit if faulty else None,
        "side": ("gpu" if job.fault == "gpu" else "host") if faulty else None,
        "pids_by_rank": [result["pid"] for result in results],
        "steps": STEPS,
    }


def main(output: str, library: str, *names: str) -> None:
    answers = {}
    for name in names:
        started = time.monotonic()
        if answer := record(name, library, Path(output)):
            answers[name] = answer
            Path(output, "answers.json").write_text(json.dumps(answers, indent=1))
        print(name, answer or "failed", f"in {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
