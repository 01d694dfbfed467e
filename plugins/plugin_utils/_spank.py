"""Decides which builds of the SPANK plugin are needed, and who makes them."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Mapping
from typing import Any

from ._paths import ROLES


@functools.cache
def _sources() -> dict[str, str]:
    return {path.name: path.read_text() for path in sorted(ROLES.glob("spank_plugin/files/*.[ch]"))}


def build_name(slurm_version: str | None, facts: Mapping[str, Any]) -> str:
    release = re.search(r"\d+\.\d+|$", slurm_version or "")
    digest = hashlib.sha256(repr(_sources()).encode()).hexdigest()[:12]
    return f"slurm{release and release[0]}-{facts['os'].replace(' ', '')}-{facts['architecture']}-{digest}"


def plan(head: str, surveys: Mapping[str, Mapping[str, Any]], stored: Mapping[str, str]) -> dict[str, Any]:
    """The head keeps every build, and makes those that suit it."""
    missing: dict[str, dict[str, Any]] = {}
    for host in sorted(surveys, key=lambda host: host != head):
        survey = surveys[host]
        if survey["spank_build"] not in stored:
            builder = {"host": host, "slurm": survey["slurm"]["headers"], "packages": survey["os"]["compiler_packages"]}
            missing.setdefault(
                survey["spank_build"], {"name": survey["spank_build"], "joined": survey["facts"]["joined"], **builder}
            )
    return {"libraries": stored, "missing": list(missing.values())}
