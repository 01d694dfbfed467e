"""Reads the output of a program of nccl-tests."""

from __future__ import annotations

import re

from ..._shared.errors import Failure


def bus_bandwidth(output: str, ranks: int) -> float:
    """In GB/s, at the largest size. The average that it prints is over all sizes."""
    if re.search(r"Out of bounds values *: *\d+ FAILED", output):
        raise Failure("nccl-tests got wrong values")
    seen = set(re.findall(r"^# +Rank +(\d+) ", output, re.MULTILINE))
    if seen and len(seen) != ranks:
        raise Failure(f"nccl-tests ran with {len(seen)} ranks, not {ranks}; was it built with MPI=1?")
    header = re.search(r"^# +(size .*busbw.*)", output, re.MULTILINE)
    columns = header[1].split() if header else []
    rows = [
        row for row in map(str.split, output.splitlines()) if len(row) == len(columns) and row and row[0].isdecimal()
    ]
    if not rows:
        raise Failure("nccl-tests printed no result")
    return float(max(rows, key=lambda row: int(row[0]))[columns.index("busbw")])
