"""Adds an outside database's password, which is kept out of the settings that other tasks can print."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils import _settings
from ..plugin_utils._action import Action


class ActionModule(Action):
    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        settings, _ = _settings.read(variables["hostvars"][self._task.delegate_to or variables["inventory_hostname"]])
        password = settings["accounting_database"] and {"password": settings["accounting_password"]}
        return self.run_module("gpuops.slurm.slurm_accounting", {"database": password, **self._task.args})
