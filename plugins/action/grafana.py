"""Adds the site's settings, which may hold secrets, and the dashboards."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..plugin_utils import _settings
from ..plugin_utils._action import Action
from ..plugin_utils._paths import ROLES


class ActionModule(Action):
    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        settings, _ = _settings.read(variables["hostvars"][self._task.delegate_to or variables["inventory_hostname"]])
        environment = {
            re.sub(r"\W", "_", f"GF_{section}_{key}").upper(): str(value).lower()
            if isinstance(value, bool)
            else str(value)
            for sections in (self._task.args.get("settings", {}), settings["grafana_settings"])
            for section, values in sections.items()
            for key, value in values.items()
        }
        # Read here, since Grafana's {{label}} must not pass through Jinja.
        dashboards = {path.name: path.read_text() for path in ROLES.glob("grafana/files/dashboards/*.json")}
        added = {"environment": "\n".join(map(_assignment, sorted(environment.items()))), "dashboards": dashboards}
        return self.run_module("gpuops.slurm.grafana", {**self._task.args, **added})


def _assignment(pair: tuple[str, str]) -> str:
    """As systemd reads an EnvironmentFile."""
    return '{}="{}"'.format(pair[0], re.sub(r'(["\\`$])', r"\\\1", pair[1]))
