"""Decides which builds of the SPANK plugin are needed, and who makes them."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Mapping

from .._model._paths import ROLES
from .._software._survey import Survey
from ._types import Spank


@functools.cache
def sources() -> dict[str, str]:
    return {path.name: path.read_text() for path in sorted(ROLES.glob("spank_plugin/files/*.[ch]"))}


@functools.cache
def _digest() -> str:
    return hashlib.sha256(repr(sources()).encode()).hexdigest()[:12]


def build_name(survey: Survey) -> str:
    return (
        f"slurm{survey.slurm.release}-{survey.facts['os'].replace(' ', '')}-{survey.facts['architecture']}-{_digest()}"
    )


def plan(head: str, surveys: Mapping[str, Survey], stored: dict[str, str]) -> Spank:
    """The head keeps every build, and makes those that suit it."""
    builders: dict[str, str] = {}
    for host in sorted(surveys, key=lambda host: host != head):
        builders.setdefault(build_name(surveys[host]), host)
    wanted = surveys[head].wanted["spank_plugin"]
    return Spank(stored, [host for name, host in builders.items() if wanted and name not in stored])
