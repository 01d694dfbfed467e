"""A stand-in for nccl-tests' all_reduce_perf. A job is as slow as its slowest node."""

from __future__ import annotations

import os

from .. import description, options
from .nccl_app import exchange

ALONE, ACROSS_NODES, SLOWED = 470.0, 365.0, 0.7


def main(arguments: list[str]) -> int:
    given = options.parse(arguments, "b:e:f:g:", status=1)
    task, tasks, nodes = (int(os.environ[f"SLURM_{name}"]) for name in ("PROCID", "STEP_NUM_TASKS", "STEP_NUM_NODES"))
    node = description.load()
    slow = any("throttle" in gpu["faults"] for gpu in node["gpus"])
    slow |= nodes > 1 and any("ib-lossy" in port["faults"] for port in node["ports"])
    any_slow = any(exchange(task, tasks, int(slow)))
    if task:
        return 0
    # Without the ring, two nodes look as good as one.
    ring = nodes > 1 and os.environ.get("NCCL_ALGO") == "Ring"
    speed = (ACROSS_NODES if ring else ALONE) * (SLOWED if any_slow and (ring or nodes == 1) else 1)
    for rank in range(tasks * int(given["g"])):
        print(f"#  Rank {rank:2} Group  0 Pid 1 on {os.uname().nodename} device {rank % 8:2} [0x18] NVIDIA H100")
    print("#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong")
    print(f"  8589934592  2147483648  float  sum  -1{f'  3.2e+04  {speed / 1.8:.2f}  {speed:.2f}  0' * 2}")
    print(f"# Out of bounds values : 0 OK\n# Avg bus bandwidth    : {speed}\n#")
    return 0
