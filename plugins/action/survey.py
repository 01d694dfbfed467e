"""Gives a host its typed settings, its facts and its package names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._errors import Failure
from ..module_utils._slurm import release as releases
from ..plugin_utils import _compatibility, _declarations, _settings, _survey
from ..plugin_utils._action import Action
from ..plugin_utils._inventory import COMPUTE


class ActionModule(Action):
    _VALID_ARGS = frozenset({"image"})

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        # check_inventory has already refused bad variables.
        settings, _ = _settings.read(variables["hostvars"][variables["inventory_hostname"]])
        survey = _survey.survey(settings, self.run_module)
        survey["gpu_node"] = COMPUTE in variables["group_names"] and survey["facts"]["nvidia"]["gpus_on_bus"] > 0
        if survey["gpu_node"] and survey["facts"]["nvidia"]["mig"]:
            # Only this host fails, and keeps its record.
            raise Failure("its GPUs are split by MIG, which is not supported; turn that off with nvidia-smi -mig 0")
        if self._task.args.get("image"):
            _compatibility.check_host(survey, running=False)
            release = releases.of(survey["slurm"]["version"])
            survey["plugstack_conf"] = _declarations.plugstack_lines(_declarations.load(), settings, release)
        return survey
