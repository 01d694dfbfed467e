"""Turns the site's receivers into Alertmanager's routes."""

from __future__ import annotations

from typing import Any

import yaml

from ...module_utils._shared.errors import Failure
from .._model._settings import Settings

SEVERITIES = ("page", "warn", "info")
BY_DEFAULT = ("page", "warn")


def check(settings: Settings) -> None:
    for receiver in settings.alertmanager_receivers:
        if not receiver.get("name"):
            raise Failure("each item of gpuops_alertmanager_receivers needs a name")
        if not _severities(receiver) or set(_severities(receiver)) - set(SEVERITIES):
            raise Failure(f"the severities of the receiver {receiver['name']} must be some of {', '.join(SEVERITIES)}")


def _severities(receiver: dict[str, Any]) -> list[str]:
    given = receiver.get("severities", BY_DEFAULT)
    return [str(item) for item in given] if isinstance(given, (list, tuple)) else [str(given)]


def ways(settings: Settings) -> dict[str, int]:
    return {
        receiver["name"]: sum(len(value) for key, value in receiver.items() if key.endswith("_configs"))
        for receiver in settings.alertmanager_receivers
    }


def added_to(base: str, settings: Settings) -> str:
    configuration = yaml.safe_load(base)
    for receiver in settings.alertmanager_receivers:
        configuration["receivers"].append({key: value for key, value in receiver.items() if key != "severities"})
        matcher = f'severity=~"{"|".join(_severities(receiver))}"'
        configuration["route"]["routes"].append({"receiver": receiver["name"], "matchers": [matcher], "continue": True})
    for key, value in settings.alertmanager_config.items():
        configuration[key] = {**configuration.get(key, {}), **value} if isinstance(value, dict) else value
    return "# Managed by gpuops.slurm; edits are overwritten.\n" + yaml.safe_dump(configuration, sort_keys=False)
