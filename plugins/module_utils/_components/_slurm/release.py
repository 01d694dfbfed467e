"""Slurm's releases, as (year, month)."""

from __future__ import annotations

import re

from ..._shared.errors import Failure

Release = tuple[int, int]

SUPPORTED: tuple[Release, ...] = ((22, 5), (23, 2), (23, 11), (24, 5), (24, 11), (25, 5), (25, 11), (26, 5))
FIRST_WITH_CGROUP_V2 = (22, 5)
# From here on, reconfiguring starts fresh daemon processes and keeps the old ones if that fails.
FIRST_WITH_REEXEC = (23, 11)
FIRST_WITH_SACKD = (23, 11)
FIRST_WITH_SEVERAL_PROLOGS = (24, 5)
FIRST_TO_ADD_NODES_LIVE = (24, 11)
FIRST_TO_ACCEPT_THREE_OLDER = (24, 11)


def of(version: str) -> Release:
    """The release of a package version such as 24.11.5-4."""
    match = re.match(r"(?:\d+:)?(\d\d)\.(\d\d)(?!\d)", version)
    if not match:
        raise Failure(f"{version!r} is not a Slurm version such as 24.11 or 24.11.5-1")
    return int(match[1]), int(match[2])


def name(release: Release) -> str:
    return f"{release[0]}.{release[1]:02}"


def accepted_by(controller: Release) -> tuple[Release, ...]:
    """The releases that nodes and commands may have under this controller."""
    position = SUPPORTED.index(controller)
    older = 3 if controller >= FIRST_TO_ACCEPT_THREE_OLDER else 2
    return SUPPORTED[max(position - older, 0) : position + 1]
