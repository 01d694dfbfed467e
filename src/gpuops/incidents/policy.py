"""What the role repair wrote down. Where that role is not applied, no incident is kept and no job is moved."""

from __future__ import annotations

from typing import NamedTuple

from .. import files, paths


class Policy(NamedTuple):
    """docs/variables.md explains these, as gpuops_repair and gpuops_repair_*."""

    furthest: str = "off"
    requeue: str = "failed"
    limit: int | None = None
    same_fault: int = 2
    per_week: int = 5
    blocked_seconds: int = 1800
    idle_test_hours: int = 0
    has_script: bool = False
    other_duty: str = ""  # what else this host is, which forbids a reboot


def load() -> Policy | None:
    stored = files.load(paths.CONFIGURATION / "repair.json")
    return Policy(**{key: stored[key] for key in Policy._fields if key in stored}) if stored else None
