"""Plans the whole cluster. Runs once, delegated to the head, whatever the limit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils import _inventory, _plan, _spank, _survey
from ..plugin_utils._action import Action


class ActionModule(Action):
    _VALID_ARGS: frozenset[str] = frozenset()

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        hostvars = variables["hostvars"]
        inventory = _inventory.read(variables["groups"], hostvars)
        surveys = {
            host: hostvars[host]["gpuops"] for host in variables["ansible_play_batch"] if host in inventory.settings
        }
        if inventory.head not in surveys:
            surveys[inventory.head] = _survey.survey(inventory.shared, self.run_module)
        with_slurm = {host: survey for host, survey in surveys.items() if host in inventory.slurm_hosts}
        builds = sorted({survey["spank_build"] for survey in with_slurm.values() if survey["os"]})
        stored = self.run_module("gpuops.slurm.node_records", {"hosts": list(inventory.settings), "builds": builds})
        plan = _plan.plan(inventory, stored["records"], surveys)
        return {**plan, "spank": _spank.plan(inventory.head, with_slurm, stored["builds"])}
