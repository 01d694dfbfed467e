"""Hits and false alarms of gpuops nccl report, on 200 faulty and 200 healthy simulated jobs from fresh seeds."""

from __future__ import annotations

import os
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from gpuops.nccl import report

from . import training

JOBS = 200


def outcome(seed: int, faulty: bool) -> tuple[int, int, int]:
    """How many ranks were planted, found, and named wrongly."""
    job = training.drawn(seed, faulty=faulty)
    with tempfile.TemporaryDirectory() as scratch:
        named = {
            (entry["host"], entry["pid"]) for entry in report.build([job.write(Path(scratch), seed)])["stragglers"]
        }
    if named != job.culprits:
        print(f"seed {seed}: missed {sorted(job.culprits - named)}, wrongly named {len(named - job.culprits)}")
    return len(job.culprits), len(named & job.culprits), len(named - job.culprits)


def main() -> bool:
    first = int(os.environ.get("SEED") or random.randrange(10**9))
    print(f"SEED={first}")
    with ProcessPoolExecutor() as pool:
        faulty = list(pool.map(outcome, range(first, first + JOBS), [True] * JOBS))
        healthy = list(pool.map(outcome, range(first + JOBS, first + 2 * JOBS), [False] * JOBS))
    planted, found, _ = map(sum, zip(*faulty))
    alarms, bystanders = (sum(wrong > 0 for _, _, wrong in jobs) for jobs in (healthy, faulty))
    print(f"named {found} of {planted} late ranks ({found / planted:.1%}; at least 95%)")
    print(f"{alarms} of {JOBS} healthy jobs got a name (at most 1%); in {bystanders} faulty ones a bystander did too")
    return found >= 0.95 * planted and alarms <= JOBS / 100
