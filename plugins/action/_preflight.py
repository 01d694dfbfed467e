"""Checks the inventory, surveys a host, or plans. None of these changes a host."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils._ansible._action import Action
from ..plugin_utils._model import _components, _settings
from ..plugin_utils._steps import _heads, _planning, _roles, _surveying
from ..plugin_utils._steps._step import Step
from ..plugin_utils._steps._task import Task


class ActionModule(Action):
    _VALID_ARGS = frozenset({"step", "role", "image", "lock", "upgrading", "without"})

    def act(self, task: Task) -> Mapping[str, Any] | None:
        given = self._task.args
        if given["step"] == "inventory":
            _planning.check_inventory(task, image=bool(given.get("image")))
            return None
        if given["step"] == "probe":
            _heads.probe(task)
            return None
        return self._survey(task) if given["step"] == "survey" else self._plan(task)

    def _survey(self, task: Task) -> dict[str, Any]:
        role, image = self._task.args.get("role"), bool(self._task.args.get("image"))
        if role and not image:
            survey = _surveying.for_role(task, str(role))
            _roles.note_start(task)
        else:
            survey = _surveying.for_playbook(task, image=image)
        in_cluster = role and not survey.settings.alone
        return {
            "settings": {
                name: value for name, value in vars(survey.settings).items() if name not in _settings.secrets()
            },
            "facts": survey.facts,
            "wanted": survey.wanted,
            "kinds": sorted(survey.kinds),
            "changes_slurm": bool(in_cluster and _components.changes_slurm(str(role), survey.settings)),
        }

    def _plan(self, task: Task) -> dict[str, Any]:
        given = self._task.args
        options = _planning.Options(
            image=bool(given.get("image")),
            lock=bool(given.get("lock")),
            upgrading=bool(given.get("upgrading")),
            without=[str(host) for host in given.get("without") or ()],
        )
        plan = _planning.plan(task, Step(task, _components.declared()["preflight"]).own_survey, options)
        task.warnings += plan.warnings
        head = {"host": plan.head.host, "address": plan.head.address}
        return {"head": head, "joined": plan.joined, "image": plan.image, "drivers_due": plan.drivers_due}
