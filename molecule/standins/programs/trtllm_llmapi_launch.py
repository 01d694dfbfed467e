"""A stand-in for trtllm-llmapi-launch. Like older releases, it splits its arguments again, and outlives a server."""

from __future__ import annotations

import os
import signal
import subprocess
import sys

from . import nccl_app


def main(arguments: list[str]) -> int:
    if "PMIX_RANK" not in os.environ:
        sys.exit("MPI_Init failed: the step has no PMIx")
    print(f"rank {os.environ['SLURM_PROCID']} on {os.uname().nodename} sees GPUs {os.environ['CUDA_VISIBLE_DEVICES']}")
    sys.stdout.flush()
    if os.environ.get("NCCL_INSPECTOR_ENABLE"):
        nccl_app.main([])
    if os.environ["SLURM_PROCID"] == "0":
        subprocess.Popen(" ".join(arguments).split())
    signal.pause()
    return 0
