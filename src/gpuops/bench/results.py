"""Reads the load client's result.json."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

from ..errors import BadInput
from . import stored

PERCENTILES = (50, 90, 99)


class Result(NamedTuple):
    requests: int
    failed: int
    output_throughput: float | None  # tokens a second
    user_throughput: float | None
    latencies: dict[str, float | None]  # such as ttft_p99_ms


def read(path: Path) -> Result:
    content = stored.load(path)

    def number(*keys: str) -> float | None:
        found = (content.get(key) for key in keys)
        return next((value for value in found if isinstance(value, (int, float)) and 0 <= value < 1e15), None)

    requests, completed = number("num_prompts"), number("completed")
    if requests is None or completed is None:
        raise BadInput(f"{path} has no num_prompts and completed, so it is not the client's result")
    latencies: dict[str, float | None] = {}
    for metric in ("ttft", "tpot"):
        for rank in PERCENTILES:
            keys = [f"p{rank}_{metric}_ms", *([f"median_{metric}_ms"] if rank == 50 else [])]
            # With no answer at all, the client writes zeros.
            latencies[f"{metric}_p{rank}_ms"] = number(*keys) if completed else None
    mean_tpot = number("mean_tpot_ms")
    per_user = number("user_throughput") or (1000 / mean_tpot if mean_tpot else None)
    failed = max(math.ceil(requests - completed), 0)
    return Result(int(requests), failed, number("output_throughput"), per_user, latencies)
