"""The job's steps as running srun processes."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .. import programs
from ..errors import Failure
from . import secrets
from .stored import Step

# sbatch sets these for the whole job, and srun would take them for the step's.
NOT_FOR_STEPS = ("SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_NNODES", "SLURM_JOB_NUM_NODES")
# enroot and the SPANK plugins read these before the task starts.
FOR_SRUN = ("ENROOT_", "NVIDIA_", "MELLANOX_", "NCCL_", "PMIX_")
TAIL_LINES, TAIL_BYTES = 25, 16384


def fill(text: str, hosts: Sequence[str]) -> str:
    return re.sub(r"<node(\d+)>", lambda match: hosts[int(match[1])], text)


class Running:
    def __init__(self, step: Step, directory: Path, nodes: Sequence[str], addresses: Sequence[str]) -> None:
        self.step, self.name = step, step["name"]
        self.log = directory / step["log"]
        env = {name: value for name, value in os.environ.items() if name not in NOT_FOR_STEPS}
        env.update({k: v for k, v in step["env"].items() if k.startswith(FOR_SRUN) and k not in step["secrets"]})
        env["GPUOPS_BENCH_ADDRESSES"] = ",".join(addresses)
        env["GPUOPS_BENCH_HIDE"] = " ".join(secrets.to_hide(os.environ))
        for name in ("no_proxy", "NO_PROXY"):
            env[name] = ",".join(filter(None, [env.get(name), *addresses]))
        command = [_filled(word, nodes) for word in step["srun"]]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=log, stderr=log)

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    def ask_to_end(self) -> None:
        """srun passes the end of its input on to every task."""
        if self.process.stdin:
            self.process.stdin.close()

    def failure(self, what: str) -> Failure:
        with self.log.open("rb") as log:
            log.seek(max(self.log.stat().st_size - TAIL_BYTES, 0))
            tail = "\n".join(log.read().decode(errors="replace").splitlines()[-TAIL_LINES:])
        return Failure(f"{self.name} {what}. The end of {self.log}:\n{tail or '(nothing)'}")


def _filled(word: str, nodes: Sequence[str]) -> str:
    if word.startswith("--container-name="):
        return word.replace("<job>", os.environ["SLURM_JOB_ID"])
    return fill(word, nodes) if word.startswith("--nodelist=") else word


def stop(running: Sequence[Running], seconds: float) -> list[str]:
    """Ask the steps to end, and give them time. Returns the names of those that had to be killed."""
    for step in running:
        step.ask_to_end()
    programs.wait_until(lambda: all(step.ended for step in running), seconds)
    late = [step for step in running if not step.ended]
    for step in late:
        step.process.terminate()  # which srun passes on as SIGKILL
    programs.wait_until(lambda: all(step.ended for step in late), 5)
    return [step.name for step in late]
