"""Runs one step of a role. meta/runtime.yml also sends the five modules here that do a whole role's work."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils._ansible._action import Action
from ..plugin_utils._steps import _roles, _running
from ..plugin_utils._steps._step import Step
from ..plugin_utils._steps._task import Task


class ActionModule(Action):
    def act(self, task: Task) -> Mapping[str, Any] | None:
        module, given = self._task.action.rpartition(".")[2], self._task.args
        if module != "_component":
            _roles.run_module(task, module, given)
            return None
        step = Step(task, _running.component_of(str(given["name"])), given.get("options", {}))
        return _running.run(step, str(given.get("step", _running.CONVERGE)))
