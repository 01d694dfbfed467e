"""What the collection's action plugins share."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..module_utils._errors import Failure
from ..module_utils._files import sha256
from . import _settings
from ._module_cache import UsesCache
from ._survey import families, require

# Ansible imports an action before it forks a worker for each host, so these are read once in a run.
_settings.specs()
families()


class Action(UsesCache):
    """Turns a Failure into a failed task. Check mode is left to the modules that an action runs."""

    _supports_check_mode = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        self._variables = task_vars or {}
        self._module_facts: dict[str, Any] = {}
        try:
            result.update({"changed": False, **self.act(self._variables)})
        except Failure as failure:
            result.update(failed=True, msg=str(failure))
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        # Ansible would otherwise look for Python anew in the next task. It cannot keep that for a delegate.
        if self._module_facts and not self._task.delegate_to:
            result["ansible_facts"] = self._module_facts
        return result

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run_module(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        result = require(self._execute_module(module_name=name, module_args=dict(arguments), task_vars=self._variables))
        self._module_facts.update(result.get("ansible_facts", {}))
        return result

    def send(self, path: Path) -> dict[str, str]:
        """Copy a file from the controller to where the next module can read it."""
        directory = self._connection._shell.tmpdir or self._make_tmp_path()
        digest = sha256(path)
        remote = f"{directory}/{digest[:12]}-{path.name}"
        self._transfer_file(str(path), remote)  # type: ignore[no-untyped-call, unused-ignore]
        return {"path": remote, "sha256": digest}


class SendsSources(Action):
    """For a module with the option `sources`. Files go to a host only when it asks for them."""

    module = ""

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        sources = [dict(source) for source in self._task.args.get("sources", [])]
        files = [(source, Path(source["file"])) for source in sources if source.get("file")]
        for source, path in files:
            source["sha256"] = source.get("sha256") or sha256(path)
        first = self.run_module(self.module, {**self._task.args, "sources": sources})
        if not first.get("needs_files"):
            return first
        for source, path in files:
            source["sent"] = self.send(path)["path"]
        second = self.run_module(self.module, {**self._task.args, "sources": sources})
        both = {key: [*first.get(key, []), *second.get(key, [])] for key in ("changes", "diff")}
        return {**second, **both, "changed": bool(both["changes"])}
