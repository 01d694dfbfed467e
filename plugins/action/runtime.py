"""Installs gpuops. Sends its files only to a host that needs them."""

from __future__ import annotations

import hashlib
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..plugin_utils import _wheels
from ..plugin_utils._action import Action
from ..plugin_utils._paths import COLLECTION

SOURCE = COLLECTION / "src"


class ActionModule(Action):
    _VALID_ARGS = frozenset({"state", "wheels", "wheel_directory", "launchers"})

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        given = self._task.args
        wheels = _wheels.select(given.get("wheels", []), variables["gpuops"]["facts"])
        found = (path for path in sorted(SOURCE.glob("gpuops/**/*")) if path.is_file() and path.suffix != ".pyc")
        source = {str(path.relative_to(SOURCE)): path.read_bytes() for path in found}
        launchers = {str(name): str(text) for name, text in given.get("launchers", {}).items()}
        release = hashlib.sha256(repr((source, wheels, launchers)).encode()).hexdigest()[:12]
        arguments = {"state": given.get("state", "present"), "release": release, "launchers": launchers}

        result = self.run_module("gpuops.slurm.runtime", arguments)
        if not result.get("needs_files"):
            return result
        with tempfile.TemporaryDirectory() as scratch:
            with zipfile.ZipFile(Path(scratch, "gpuops.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in source.items():
                    archive.writestr(name, content)
            paths = [Path(scratch, "gpuops.zip"), *(_wheels.obtain(w, given.get("wheel_directory")) for w in wheels)]
            archives = [self.send(path) for path in paths]
        return self.run_module("gpuops.slurm.runtime", {**arguments, "archives": archives})
