"""Adds the registries' credentials, which are kept out of the settings that other tasks can print."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils import _settings
from ..plugin_utils._action import Action


class ActionModule(Action):
    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        settings, _ = _settings.read(variables["hostvars"][variables["inventory_hostname"]])
        return self.run_module(
            "gpuops.slurm.container_engine", {"registries": settings["registries"], **self._task.args}
        )
