"""Answers one request about a job. systemd starts it for each connection, as its standard input and output.

The request is one line: a munge credential, whose payload is "gpuops job ID" for the job's records, or
"gpuops flight ID" to have its ranks write their Flight Recorder dumps. With "look" or "stacks" the answer also has what
those dumps end with. The answer is one JSON object.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from typing import Any

from .. import exchange, files, slurm, state
from ..errors import Failure
from ..hooks import records

MAX_REQUEST = 1024
NVML_SECONDS = 10


def main(_: Sequence[str]) -> int:
    try:
        uid, subject, job_id = _request()
        if subject == "flight":
            from ..nccl.flight import asking

            answer: dict[str, Any] = {"records": [asking.ask(uid, job_id)]}
        elif subject != "job":
            from ..nccl.hang import looking

            answer = {"records": [looking.look(uid, job_id, with_stacks=subject == "stacks")]}
        else:
            answer = answer_for(uid, job_id)
    except Failure as failure:
        answer = {"error": str(failure)}
    print(json.dumps({"format": 1, "hostname": os.uname().nodename, **answer}))
    return 0


def _request() -> tuple[int, str, int]:
    """Who asks, for what, and of which job."""
    uid, payload = exchange.received(MAX_REQUEST)
    if not (request := re.fullmatch(r"gpuops (job|flight|look|stacks) ([0-9]{1,10})", payload)):
        raise Failure("that is no request for job records")
    return uid, request[1], int(request[2])


def answer_for(uid: int, job_id: int) -> dict[str, Any]:
    kept = state.load(job_id)
    current = records.path_of(kept["record"]) if kept else None
    runs = [files.load(path) for path in records.directory().glob(f"{job_id}.*.json") if path != current]
    found = [record for record in (*runs, kept.get("record")) if record]
    if uid and any(record["uid"] != uid for record in found) and slurm.hides_jobs():
        found = [record for record in found if record["uid"] == uid]
    if kept.get("record") in found and "baseline" in kept:
        _bring_up_to_date(kept)
    return {"records": found}


def _bring_up_to_date(kept: dict[str, Any]) -> None:
    from ..health import device, nvml

    record = kept["record"]
    addresses = [gpu["pci"] for gpu in record["gpus"]]
    answers = nvml.ask(lambda gpu, _: device.usage(gpu, record["started"]), addresses, NVML_SECONDS)
    records.add_usage(record, kept["baseline"], answers.values)
    record["read_now"] = list(answers.values)  # only in the answer
