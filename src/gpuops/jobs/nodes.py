"""Asks the nodes for a job's records."""

from __future__ import annotations

import json
import socket
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from .. import programs, slurm
from ..errors import Failure

Record = dict[str, Any]

PORT = 942
CONNECT_SECONDS, ANSWER_SECONDS = 1, 20
AT_ONCE = 128
MAX_ANSWER = 16 << 20


class Answers(NamedTuple):
    records: list[Record]  # each with its node's `hostname` added
    silent: dict[str, str]  # why, by node


def ask(job_id: int, addresses: Mapping[str, str]) -> Answers:
    answers = Answers([], {})
    try:
        # Only root on a node can open it.
        credential = programs.run("munge", "--restrict-uid=0", f"--string=gpuops job {job_id}", seconds=slurm.SECONDS)
    except Failure as failure:
        return Answers([], dict.fromkeys(addresses, str(failure)))

    def one(node: str) -> None:
        try:
            answer = _exchange(addresses[node], credential)
        except (OSError, ValueError) as error:
            answer = {"error": getattr(error, "strerror", None) or str(error)}
        if "error" in answer:
            answers.silent[node] = answer["error"]
        else:
            answers.records.extend({**record, "hostname": answer["hostname"]} for record in answer["records"])

    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(one, addresses))
    return answers


def _exchange(address: str, credential: str) -> dict[str, Any]:
    with socket.create_connection((address, PORT), CONNECT_SECONDS) as connection:
        connection.settimeout(ANSWER_SECONDS)
        connection.sendall(credential.strip().encode() + b"\n")
        with connection.makefile("rb") as stream:
            return dict(json.loads(stream.readline(MAX_ANSWER) or '{"error": "no answer"}'))


def latest_run(records: list[Record]) -> list[Record]:
    """A job may have been requeued, and its id may have been used before."""
    if not records:
        return []
    last = max(records, key=lambda record: record["started"])
    same = (record for record in records if all(record[key] == last[key] for key in ("restart", "uid", "nodes")))
    return sorted(same, key=lambda record: record["node"])
