"""Vendors' version numbers."""

from __future__ import annotations

import re


def numbers(version: str) -> tuple[int, ...]:
    """For comparing: (4, 5, 3) for 1:4.5.3-1. The epoch and the package's revision do not count."""
    return tuple(map(int, re.findall(r"\d+", version.rpartition(":")[2].partition("-")[0])))
