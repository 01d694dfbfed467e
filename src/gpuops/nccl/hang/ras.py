"""Asks NCCL's own monitoring, RAS, how many collectives each rank has launched. It needs no PyTorch."""

from __future__ import annotations

import json
import re
import socket
import time
from collections.abc import Collection, Iterator, Mapping
from typing import Any

DEFAULT_PORT, SECONDS, MAX_BYTES = 28028, 3, 64 << 20
Counts = dict[str, dict[str, int]]  # by communicator, and then by "rank R (HOST, pid P)"; -1 if it does not answer


def ask(environment: bytes, pids: Collection[int]) -> Counts:
    """Empty if it does not answer in time, or if another job on this node has the port."""
    chosen = re.search(rb"(?:^|\0)NCCL_RAS_ADDR=[^\0]*:(\d{1,5})\0", environment)
    deadline, data = time.monotonic() + SECONDS, b""
    try:
        with socket.create_connection(("localhost", int(chosen[1]) if chosen else DEFAULT_PORT), SECONDS) as connection:
            connection.sendall(b"set format json\nverbose status\n")
            while len(data) < MAX_BYTES and time.monotonic() < deadline and (chunk := connection.recv(1 << 16)):
                data += chunk
        counts = parse(data.decode(errors="replace"))
    except (OSError, OverflowError, ValueError, KeyError, TypeError):
        return {}
    ours = {f"pid {pid})" for pid in pids}
    return counts if any(name.rpartition(", ")[2] in ours for ranks in counts.values() for name in ranks) else {}


def parse(answer: str) -> Counts:
    # NCCL 2.28 leaves out a comma in each rank that does not answer.
    status = json.loads(re.sub(r'(\d)(\s+"status")', r"\1,\2", answer[answer.index("{") :]))

    def name(rank: Mapping[str, Any]) -> str:
        return f"rank {rank['rank']} ({rank['host']}, pid {rank['pid']})"

    return {
        f"{its['hash']}:{its.get('secondary_hash')}": {
            **{name(rank): sum(rank["collective_counts"].values()) for rank in its["ranks"]},
            **{name(rank): -1 for rank in its.get("missing_ranks", ())},
        }
        for its in status["communicators"]
    }


def remarks(counts: Counts) -> Iterator[str]:
    """Its ranks are numbered within a communicator, and one that is behind may itself be waiting."""
    for ranks in counts.values():
        most = max(ranks.values(), default=0)
        for name, count in ranks.items():
            if count < most:
                yield f"NCCL says that its {name} " + (
                    "does not answer." if count < 0 else f"is {most - count} collectives behind."
                )
