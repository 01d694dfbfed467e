"""Gives a host its typed settings, its facts and its package names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils import _compatibility, _settings, _survey
from ..plugin_utils._action import Action


class ActionModule(Action):
    _VALID_ARGS = frozenset({"image"})

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        # check_inventory has already refused bad variables.
        settings, _ = _settings.read(variables["hostvars"][variables["inventory_hostname"]])
        survey = _survey.survey(settings, self.run_module)
        if self._task.args.get("image"):
            _compatibility.check_host(survey, running=False)
        return survey
