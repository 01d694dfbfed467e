"""The limit on failures: when many nodes fail together the cause is probably common, so a person must look first."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from .. import files, paths

FORMAT = 1
WINDOW_SECONDS = 3600
SHARE, LEAST = 5, 2


class Failures(NamedTuple):
    nodes: dict[str, float]  # when each failed
    halted: str = ""  # why no new repair starts


def default_limit(node_count: int) -> int:
    return max(node_count // SHARE, LEAST)


def with_failure(before: Failures, node: str, limit: int, now: float) -> Failures:
    nodes = {name: then for name, then in {**before.nodes, node: now}.items() if then > now - WINDOW_SECONDS}
    too_many = f"more than {limit} nodes failed within an hour" if len(nodes) > limit else ""
    return Failures(nodes, before.halted or too_many)


def _path() -> Path:
    return paths.STATE / "incidents" / "limit"


def load() -> Failures:
    try:
        stored = files.load(_path())
    except files.Damaged as damage:
        return Failures({}, str(damage))
    return Failures(stored.get("nodes", {}), stored.get("halted", ""))


def save(failures: Failures) -> None:
    files.save(_path(), {"format": FORMAT, **failures._asdict()}, durable=True)
