"""Checks groups and variables, without contacting any host."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._errors import Failure
from ..plugin_utils import _hostvars, _settings, _slurm_files
from ..plugin_utils._action import Action


class ActionModule(Action):
    _requires_connection = False
    _VALID_ARGS = frozenset({"whole_cluster"})

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        whole_cluster = bool(self._task.args.get("whole_cluster", True))
        inventory = _hostvars.read(variables, whole_cluster=whole_cluster)
        if whole_cluster:
            _slurm_files.check_inventory(inventory)
        # Other hosts' settings are read from the inventory, where a play's variables cannot be seen.
        in_inventory = set(variables["hostvars"][variables["inventory_hostname"]])
        misplaced = sorted(name for name in set(variables) - in_inventory if name.startswith(_settings.PREFIX))
        if misplaced:
            raise Failure(f"{', '.join(misplaced)} must be set in the inventory or with -e, not in a play or a role")
        return {"head": inventory.head if whole_cluster else None}
