"""Each minute, on a job's first node: tells a job whose collectives have stopped. It ends nothing.

Asking for dumps holds a job up for a moment, so a job is asked only once its GPUs' memory has gone unused, as it does
both under a collective that waits and under a host that is stuck.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping, Sequence
from typing import Any

import pynvml

from ... import files, locks, output, paths, slurm, state
from ...errors import Failure
from ...health import nvml
from ...hooks import log
from ...hooks.job import Job
from ...jobs.sources import Sources
from ...monitoring.textfile import Metrics
from ...text import printable
from . import of_job

NVML_SECONDS, ASK_SECONDS = 10, 120
LONGEST_PAUSE = 3600


def main(_: Sequence[str]) -> int:
    seconds = files.load(paths.CONFIGURATION / "reports.json").get("hang_seconds", 0)
    path, metrics = paths.RUNTIME / "stalls.json", Metrics()
    known, stalls = files.load_or_empty(path), {}
    for record in (kept["record"] for kept in map(state.load, state.job_ids()) if seconds and kept.get("started")):
        job = Job(
            {
                "SLURM_JOB_ID": record["job"],
                "SLURMD_NODENAME": record["node"],
                "SLURM_NODELIST": record["nodes"] or record["node"],
            }
        )
        if not record["gpus"] or not job.on_first_node:
            continue
        key = f"{record['job']}.{record['restart']}"
        if _uses_memory(record):
            if known.get(key, {}).get("told"):
                _note(record["job"], None)
            continue
        stalls[key] = stall = known.get(key, {"since": time.time(), "next": 0, "pause": seconds / 5, "told": False})
        # The stall began up to one interval before it was first seen.
        if not stall["told"] and time.time() > max(stall["since"] + 0.8 * seconds, stall["next"]):
            try:
                stall["told"] = _tell_if_hung(record, seconds)
            except Failure as failure:
                log.note(f"job {record['job']} could not be asked whether it hangs: {failure}")
            stall["next"], stall["pause"] = time.time() + 0.9 * stall["pause"], min(2 * stall["pause"], LONGEST_PAUSE)
        if stall["told"]:
            metrics.add("job_hung", 1, job_id=record["job"])
    if stalls != known or stalls:
        files.save(path, stalls)
    metrics.publish("hangs")
    return 0


def _uses_memory(record: Mapping[str, Any]) -> bool:
    """A GPU that does not answer may well be the cause."""
    addresses = [gpu["pci"] for gpu in record["gpus"]]
    answers = nvml.ask(lambda gpu, _: pynvml.nvmlDeviceGetUtilizationRates(gpu).memory, addresses, NVML_SECONDS)
    return any(answers.values.values())


def _tell_if_hung(record: Mapping[str, Any], seconds: int) -> bool:
    def look_and_tell() -> bool:
        answer = of_job.of_sources(Sources(str(record["job"]), with_metrics=False, plain_id=True))
        if (answer["waited_s"] or 0) < seconds:
            return False
        lead = f"gpuops: this job's collectives have made no progress for {answer['waited_s']} s."
        line = f"{lead} {answer['verdict'][0][:600]} Run gpuops nccl hang {record['job']} for more."
        slurm.notify(record["job"], printable(line))
        return True

    if hung := bool(output.as_user(record["uid"], None, look_and_tell, ASK_SECONDS)):
        _note(record["job"], time.time())
    return hung


def _note(job_id: int, when: float | None) -> None:
    """In its record, so that gpuops job knows of the hang after a cancellation or the time limit."""
    with locks.held(job_id), contextlib.suppress(OSError):
        if kept := state.load(job_id):
            kept["record"]["hung"] = when
            state.save(job_id, kept)
