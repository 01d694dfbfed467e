"""Adds the counters files, from ours and the site's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils import _counters
from ..plugin_utils._action import Action


class ActionModule(Action):
    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        counters = _counters.files(
            self._task.args.get("site_counters"), variables["gpuops"]["nvidia"]["exporter_version"]
        )
        added = {"counters": counters.contents, "places": counters.places}
        return self.run_module("gpuops.slurm.dcgm_exporter", {**self._task.args, **added})
