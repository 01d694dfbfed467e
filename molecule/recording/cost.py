"""What Flight Recorder's settings cost a job on a real GPU, as ratios to a job without them.

The job is the worst case: one rank that does nothing but launch small kernels and collectives.
"""

from __future__ import annotations

import multiprocessing
import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
import torch.distributed as dist

ROUNDS, SECONDS, COLLECTIVES = 30, 1, 20
DUMP_ROUNDS, DUMP_SECONDS = 5, 7


def step_times(settings: dict[str, str], scratch: str, ask: bool) -> list[float]:
    os.environ.update(settings)
    dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
    matrix = torch.randn(512, 512, device="cuda")
    for warming in (True, False):
        times: list[float] = []
        end = time.monotonic() + (0.5 if warming else DUMP_SECONDS if ask else SECONDS)
        if ask and not warming:
            Path(scratch, "ask0.pipe").write_text("1\n")
        while (started := time.monotonic()) < end:
            for _ in range(COLLECTIVES):
                dist.all_reduce(matrix @ matrix)
            torch.cuda.synchronize()
            times.append(time.monotonic() - started)
    dist.destroy_process_group()
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours = {
            "TORCH_NCCL_DEBUG_INFO_TEMP_FILE": f"{scratch}/rank_",
            "TORCH_NCCL_DEBUG_INFO_PIPE_FILE": f"{scratch}/ask",
        }
        variants = {"nothing": {}, "ours": ours, "asked": ours, "timing": {**ours, "TORCH_NCCL_ENABLE_TIMING": "1"}}
        runs: dict[str, list[list[float]]] = {name: [] for name in variants}
        order = [name for name in variants for _ in range(DUMP_ROUNDS if name == "asked" else ROUNDS)]
        random.shuffle(order)  # a fixed order would give one variant whatever its forerunner leaves behind
        for name in order:
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
                runs[name].append(pool.submit(step_times, variants[name], scratch, name == "asked").result())
    base = statistics.mean(map(statistics.median, runs["nothing"]))
    print(f"a step of {COLLECTIVES} collectives takes {1000 * base:.3f} ms")
    for name, rounds in runs.items():
        ratios = [statistics.median(times) / base for times in rounds]
        longest = 1000 * statistics.median(map(max, rounds))
        margin = 2 * statistics.stdev(ratios) / len(ratios) ** 0.5
        print(f"{name}: {statistics.mean(ratios):.3f} ± {margin:.3f}; longest step {longest:.0f} ms")


if __name__ == "__main__":
    main()
