"""Asks the nodes for a job's records."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from .. import exchange
from ..errors import Failure

Record = dict[str, Any]

PORT = 942
ANSWER_SECONDS = {"job": 30, "flight": 65, "look": 25, "stacks": 30}
AT_ONCE = 128


class Answers(NamedTuple):
    records: list[Record]  # each with its node's `hostname` added
    silent: dict[str, str]  # why, by node


def ask(job_id: int, addresses: Mapping[str, str], subject: str = "job") -> Answers:
    answers = Answers([], {})
    try:
        credential = exchange.credential(f"gpuops {subject} {job_id}")
    except Failure as failure:
        return Answers([], dict.fromkeys(addresses, str(failure)))

    def one(node: str) -> None:
        try:
            answer = exchange.ask(addresses[node], PORT, credential, ANSWER_SECONDS[subject])
        except Failure as failure:
            answers.silent[node] = str(failure)
        else:
            answers.records.extend({**record, "hostname": answer["hostname"]} for record in answer["records"])

    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(one, addresses))
    return answers


def latest_run(records: list[Record]) -> list[Record]:
    """A job may have been requeued, and its id may have been used before."""
    if not records:
        return []
    last = max(records, key=lambda record: record["started"])
    same = (record for record in records if all(record[key] == last[key] for key in ("restart", "uid", "nodes")))
    by_node = {record["node"]: record for record in sorted(same, key=lambda record: record["started"])}
    return [by_node[node] for node in sorted(by_node)]
