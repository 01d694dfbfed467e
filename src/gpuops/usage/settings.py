"""What the role usage wrote down on the head."""

from __future__ import annotations

from typing import Any

from .. import files, paths
from ..jobs.prometheus import Prometheus


def load() -> dict[str, Any]:
    return files.load(paths.CONFIGURATION / "gpu-use.json")


def prometheus_of(settings: dict[str, Any]) -> Prometheus | None:
    return Prometheus(settings) if settings.get("prometheus_url") else None
