"""Compares a GPU's speed under load with that of the same GPUs in other nodes of the same build."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator, Mapping, Sequence

from .. import files, paths
from ..findings import FAIL, RESET, Finding, Gpu
from ..health.load import UNITS

Speeds = Mapping[str, float]

FORMAT = 1
FAR_BELOW = 0.6  # a PCIe link with half its lanes, or a generation down, gives 0.5
KEPT_SECONDS = 30 * files.DAY


def typical(results: Sequence[Speeds]) -> dict[str, float]:
    return {name: statistics.median(speeds[name] for speeds in results) for name in UNITS} if results else {}


def judge(gpu: Gpu, own: Speeds, peers: Speeds) -> Iterator[Finding]:
    for name in (name for name in peers if own[name] < FAR_BELOW * peers[name]):
        text = f"reaches {own[name]:g} {UNITS[name]} {name}, and its peers {peers[name]:g}"
        yield gpu.finding(FAIL, text, RESET)


def exchange(node: str, build: str, speeds: Speeds) -> dict[str, float]:
    """On the head: keeps this node's result, and gives that of its peers."""
    path, now = paths.STATE / "incidents" / "speeds", time.time()
    stored = files.load_or_empty(path).get("nodes", {})
    others = {name: its for name, its in stored.items() if name != node and its["time"] > now - KEPT_SECONDS}
    files.save(path, {"format": FORMAT, "nodes": {**others, node: {"time": now, "build": build, "speeds": speeds}}})
    return typical([its["speeds"] for its in others.values() if its["build"] == build])
