"""The Ansible machine's half of the module _run_cached, whose documentation says why."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ansible.module_utils
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase

from .._model._paths import COLLECTION
from ._versions import IS_TESTED

# Without these, an Ansible that is installed on the host would win over the cache.
PACKAGES = ("ansible", "ansible_collections")


def _code() -> dict[str, bytes]:
    """Our modules and all that they may import, by their paths on the host."""
    trees = {
        "ansible/module_utils": Path(ansible.module_utils.__path__[0]),
        "ansible_collections/gpuops/slurm/plugins/module_utils": COLLECTION / "plugins/module_utils",
        "ansible_collections/gpuops/slurm/plugins/modules": COLLECTION / "plugins/modules",
    }
    files = {f"{package}/__init__.py": b"" for package in PACKAGES}
    for name, tree in trees.items():
        files.update({f"{name}/{path.relative_to(tree)}": path.read_bytes() for path in sorted(tree.rglob("*.py"))})
    return files


def _archive(files: Mapping[str, bytes]) -> str:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return base64.b64encode(data.getvalue()).decode()


# Ansible imports an action before it forks a worker for each host, so this is done once in a run.
CODE = _code()
DIGEST = hashlib.sha256(repr(CODE).encode()).hexdigest()[:16]


class UsesCache(ActionBase):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # Ansible uploads into the login user's home by default, which root cannot read where NFS squashes it.
        if self._connection._shell.get_option("remote_tmp") == "~/.ansible/tmp":
            self._connection._shell.set_option("remote_tmp", "/tmp")
        return dict(super().run(tmp, task_vars))

    def _execute_module(self, **call: Any) -> dict[str, Any]:  # type: ignore[override]
        usual: Callable[..., dict[str, Any]] = super()._execute_module
        name = str(call.get("module_name") or self._task.action).rpartition(".")[2]
        wanted = self._templar.template(call["task_vars"].get("gpuops_module_cache", True))
        if not IS_TESTED or not boolean(wanted, strict=False) or call.get("wrap_async"):
            return usual(**call)
        arguments = call.get("module_args", self._task.args)
        request = {"module": name, "arguments": arguments, "digest": DIGEST}
        cached = {**call, "module_name": "gpuops.slurm._run_cached"}
        result = usual(**{**cached, "module_args": request})
        if result.get("cache") == "empty":
            result = usual(**{**cached, "module_args": {**request, "archive": _archive(CODE)}})
        return usual(**call) if "cache" in result else result
