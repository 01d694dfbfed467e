"""Writes the lists of what to mirror, and fetches the wheels. It all happens on the controller."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._errors import Failure
from ..module_utils._host import Host
from ..plugin_utils import _hostvars, _mirror, _wheels
from ..plugin_utils._action import Action


class ActionModule(Action):
    _requires_connection = False
    _VALID_ARGS: frozenset[str] = frozenset()

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        inventory = _hostvars.read(variables, whole_cluster=True)
        settings = inventory.settings[variables["inventory_hostname"]]
        system = settings["mirror_os"], settings["mirror_architecture"]
        directory = Path(os.environ.get("PWD", "."), os.path.expanduser(settings["mirror_directory"]))
        controller = Host(check_mode=bool(self._task.check_mode))
        try:
            for name, text in _mirror.lists(settings, *system).items():
                controller.file(directory / name, text, save_original=False)
            for wheel in _mirror.wheels(*system):
                path = directory / "wheels" / wheel.file
                if controller.check_mode and not path.exists():
                    controller.intend(f"write {path}")
                elif not controller.check_mode:
                    controller.file(path, _wheels.obtain(wheel, None).read_bytes(), save_original=False)
        except OSError as error:
            raise Failure(f"gpuops_mirror_directory: {error}") from error
        return {"changed": bool(controller.changes), "changes": controller.changes}
