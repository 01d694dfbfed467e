"""The vendors' default versions, and whether a host runs one with a published vulnerability."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._system._versions import numbers
from .._model._paths import ROLES, load_yaml


@functools.cache
def table() -> dict[str, Any]:
    return dict(load_yaml(ROLES / "preflight/vars/versions.yml")["preflight_versions"])


def driver_fix(version: str, first_branch: int) -> str | None:
    """The nearest release that is not vulnerable, and that the host's repository has, if this one is vulnerable."""
    fixes = table()["driver"]["fixed"]
    nearest = next((fix for fix in fixes if numbers(fix)[0] >= numbers(version)[0]), None)
    if not nearest or numbers(version) >= numbers(nearest):
        return None
    return str(next(fix for fix in fixes if numbers(fix) >= numbers(nearest) and numbers(fix)[0] >= first_branch))


def below_their_fix(in_use: Mapping[str, str], first_branch: int, wanted: Mapping[str, bool]) -> Iterator[str]:
    """A notice for each component that will be vulnerable after this run."""
    for component, role, title in (
        ("driver", "nvidia_driver", "NVIDIA driver"),
        ("dcgm", "dcgm", "DCGM"),
        ("dcgm_exporter", "dcgm_exporter", "dcgm-exporter"),
        ("container_toolkit", "container_engine", "container toolkit"),
    ):
        version, row = in_use[component], table()[component]
        if component == "driver":
            fix = driver_fix(version, first_branch)
        else:
            fix = row["fixed"] if numbers(version) < numbers(row["fixed"]) else None
        if fix and wanted[role]:
            # The exporter follows DCGM, and must not be raised alone.
            remedy = f"dcgm_version={fix.partition('-')[0]}" if "dcgm" in component else f"{component}_version={fix}"
            yield (
                f"{title} {version} lacks the fix of {row['source']}. Raise it with the playbook rolling_update and "
                f"gpuops_{remedy}; see docs/gpu-stack.md"
            )
