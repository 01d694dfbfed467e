"""Renders the roles' templates with plain Jinja. Ansible never sees the result, so users' text stays text."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from typing import Any

import jinja2

from .._model._paths import ROLES

ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(ROLES),
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)
ENVIRONMENT.filters.update(to_json=json.dumps, quote=shlex.quote)


def render(role: str, name: str, variables: Mapping[str, Any]) -> str:
    return ENVIRONMENT.get_template(f"{role}/templates/{name}").render(variables)


def evaluate(expression: str, variables: Mapping[str, Any]) -> Any:
    return ENVIRONMENT.compile_expression(expression, undefined_to_none=False)(variables)


def container_units(
    name: str, image: str, options: list[str], command: list[str], wrapper: list[str], *, gpus: bool
) -> dict[str, str]:
    """By engine, the unit that runs a container."""
    container = {"name": name, "image": image, "options": options, "command": command, "wrapper": wrapper, "gpus": gpus}
    return {
        engine: render("container_service", "unit.j2", {**container, "engine": engine})
        for engine in ("docker", "podman")
    }
