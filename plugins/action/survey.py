"""Gives a host its typed settings, its facts and its package names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._errors import Failure
from ..plugin_utils import _compatibility, _settings, _survey
from ..plugin_utils._action import Action
from ..plugin_utils._inventory import COMPUTE


class ActionModule(Action):
    _VALID_ARGS = frozenset({"image"})

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        # check_inventory has already refused bad variables.
        settings, _ = _settings.read(variables["hostvars"][variables["inventory_hostname"]])
        survey = _survey.survey(settings, self.run_module)
        image, nvidia = self._task.args.get("image"), survey["facts"]["nvidia"]
        # An image for GPU nodes may be built on a host without any.
        has_gpus = nvidia["gpus_on_bus"] > 0 or bool(image and nvidia["library"])
        survey["gpu_node"] = COMPUTE in variables["group_names"] and has_gpus
        if survey["gpu_node"] and nvidia["mig"]:
            # Only this host fails, and keeps its record.
            raise Failure("its GPUs are split by MIG, which is not supported; turn that off with nvidia-smi -mig 0")
        if image:
            _compatibility.check_host(survey, running=False)
        return survey
