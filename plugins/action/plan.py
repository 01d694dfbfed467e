"""Plans the whole cluster. Runs once, delegated to the head, whatever the limit."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..module_utils._errors import Failure
from ..plugin_utils import _booted, _hostvars, _inventory, _lease, _parts, _plan, _spank, _survey
from ..plugin_utils._action import Action


class ActionModule(Action):
    _VALID_ARGS = frozenset({"lock", "without", "upgrading", "image"})

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        image = bool(self._task.args.get("image"))
        leaving = set(self._task.args.get("without") or ())
        inventory = _hostvars.last_read(variables, whole_cluster=not image).without(leaving)
        # A result holds no templates, so it is taken as it is.
        hosts = (host for host in variables["ansible_play_batch"] if host in inventory.settings)
        surveys = {host: variables["hostvars"].raw_get(host)["gpuops"] for host in hosts}
        plan = _booted.image_plan(inventory, surveys) if image else self._of_cluster(inventory, surveys)
        return _parts.put_away(plan, _hostvars.SCRATCH)

    def _of_cluster(self, inventory: _inventory.Inventory, surveys: dict[str, _survey.Survey]) -> dict[str, Any]:
        if inventory.head not in surveys:
            surveys[inventory.head] = _survey.survey(inventory.shared, self.run_module)
        with_slurm = {host: survey for host, survey in surveys.items() if host in inventory.slurm_hosts}
        builds = sorted({survey["spank_build"] for survey in with_slurm.values() if survey["os"]})
        question = {
            "hosts": list(inventory.settings),
            "versions": bool(inventory.booted),
            "builds": builds,
            "joined": surveys[inventory.head]["facts"]["joined"],
        }

        def ask(lease: dict[str, Any] | None) -> dict[str, Any]:
            return self.run_module("gpuops.slurm.node_records", {**question, "lease": lease})

        locks = self._task.args.get("lock") and not self._task.check_mode
        stored = _lease.taken(inventory.shared, ask) if locks else ask(None)
        run = stored["lease"]["number"] if locks else ""
        try:
            upgrading = bool(self._task.args.get("upgrading"))
            records, running = json.loads(stored["records"]), json.loads(stored["versions"])
            plan = _plan.plan(inventory, records, surveys, stored["site"], running=running, upgrading=upgrading)
            if not stored["has_run"] and self._task.args.get("lock") and not inventory.shared["restore_from"]:
                _plan.refuse_takeover(inventory, surveys)
        except Failure:
            if locks:
                self.run_module("gpuops.slurm.run_lock", {"release": run})
            raise
        return {**plan, "run": run, "spank": _spank.plan(inventory.head, with_slurm, stored["builds"])}
