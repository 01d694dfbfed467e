"""Connects an action plugin to the steps."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure

from ...module_utils._shared.errors import Failure
from ...module_utils._system._files import sha256
from .._model import _components, _systems
from .._steps._roles import ending_on_failure
from .._steps._store import Store
from .._steps._task import Task, Unreachable
from ._hostvars import TaskVariables
from ._module_cache import UsesCache

# It is in the run's own directory, which Ansible removes at the end.
STORE = Store(Path(constants.DEFAULT_LOCAL_TMP, "gpuops"))  # type: ignore[attr-defined]

# Ansible imports an action before it forks a worker for each host, so these are read once in a run.
_components.declared()
_systems.supported()


class Action(UsesCache):
    """Turns a Failure into a failed task. Check mode is left to the operations that it runs."""

    _supports_check_mode = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        self._variables = task_vars or {}
        self._module_facts: dict[str, Any] = {}
        task = self._as_task()
        try:
            with ending_on_failure(task):
                result.update(self.act(task) or {})
        except Failure as failure:
            result.update(failed=True, msg=str(failure))
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        result["changed"] = bool(task.changes)
        reported = {"changes": task.changes, "diff": task.diffs, "warnings": task.warnings}
        result.update({key: value for key, value in reported.items() if value or key == "changes"})
        # Ansible would otherwise look for Python anew in the next task. It cannot keep that for a delegate.
        if self._module_facts and not self._task.delegate_to:
            result["ansible_facts"] = self._module_facts
        return result

    def act(self, task: Task) -> Mapping[str, Any] | None:
        raise NotImplementedError

    def _as_task(self) -> Task:
        variables, play = self._variables, self._task.get_play()
        strategy = str(self._templar.template(play.strategy))
        user = variables.get("ansible_user")
        return Task(
            host=str(variables["inventory_hostname"]),
            target=str(self._task.delegate_to or variables["inventory_hostname"]),
            groups=variables["groups"],
            batch=variables["ansible_play_batch"],
            play_hosts=variables["ansible_play_hosts"],
            all_play_hosts=variables["ansible_play_hosts_all"],
            play=play._uuid,
            in_step="free" not in strategy and "host_pinned" not in strategy,
            limited="ansible_limit" in variables,
            check_mode=bool(self._task.check_mode),
            login_user=user and str(self._templar.template(user)),
            variables=TaskVariables(variables, self._templar, self._loader),
            store=STORE,
            run_operation=self._run_operation,
            send=self._send,
        )

    def _run_operation(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            result = self._execute_module(
                module_name="gpuops.slurm._operation", module_args=arguments, task_vars=self._variables
            )
        except AnsibleConnectionFailure as failure:
            if self._task.ignore_unreachable:
                raise Unreachable(f"{self._task.delegate_to} cannot be reached") from failure
            raise
        self._module_facts.update(result.get("ansible_facts", {}))
        return result

    def _send(self, path: Path) -> dict[str, str]:
        directory = self._connection._shell.tmpdir or self._make_tmp_path()
        digest = sha256(path)
        remote = f"{directory}/{digest[:12]}-{path.name}"
        self._transfer_file(str(path), remote)  # type: ignore[no-untyped-call, unused-ignore]
        return {"path": remote, "sha256": digest}
