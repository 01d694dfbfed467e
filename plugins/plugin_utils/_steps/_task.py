"""One Ansible task on one host, as the steps see it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from ...module_utils._shared.errors import Failure
from ...module_utils._system._host import Host
from .._model._inventory import Groups
from ._store import Store

Parameters = TypeVar("Parameters")
Answer = TypeVar("Answer")


class Unreachable(Failure):
    """Only in a task with ignore_unreachable. Under run_once, Ansible would end the play in spite of that keyword."""


class Variables(Protocol):
    """Those that concern us, with their templates filled in."""

    @property
    def overrides(self) -> dict[str, Any]:
        """Those that the task has from its play or its role, and not from the inventory."""

    @property
    def extra(self) -> set[str]:
        """The names of those from -e."""

    def own(self) -> dict[str, Any]:
        """All that the task has."""

    def of_host(self, name: str) -> Mapping[str, Any]:
        """What the inventory and -e give a host."""


@dataclass
class Task:
    host: str
    target: str  # the host that it is delegated to, or else the same
    groups: Groups
    batch: list[str]  # the hosts that run it now
    play_hosts: list[str]  # those of the play that have not failed
    all_play_hosts: list[str]
    play: str  # tells one play from another
    in_step: bool  # no host starts a task before all have finished the last one
    limited: bool
    check_mode: bool
    login_user: str | None
    variables: Variables
    store: Store
    run_operation: Callable[[dict[str, Any]], dict[str, Any]]
    send: Callable[[Path], dict[str, str]]  # copies a file to the target, and returns its path and sha256 there
    changes: list[str] = field(default_factory=list)
    diffs: list[dict[str, str]] = field(default_factory=list)
    warnings: list[Any] = field(default_factory=list)

    def read(self, operation: Callable[[Parameters], Answer], parameters: Parameters) -> Answer:
        """Call a function of module_utils on the target, also in check mode."""
        return cast(Answer, json.loads(self._call(operation, parameters, "reads")["answer"]))

    def change(
        self,
        operation: Callable[[Host, Parameters], Answer],
        parameters: Parameters,
        *,
        kind: str = "changes",
        secrets: Iterable[str | None] = (),
        with_files: Callable[[], Parameters] | None = None,
    ) -> Answer:
        """Files go to a host only when it asks for them. `with_files` sends them, and returns new parameters."""
        hidden = list(filter(None, secrets))
        result = self._call(operation, parameters, kind, hidden)
        if "answer" not in result and with_files:
            result = self._call(operation, with_files(), kind, hidden)
        # Ansible blanks a secret wherever it occurs, and a short one may occur in any answer.
        return cast(Answer, None if hidden else json.loads(result["answer"]))

    def _call(
        self, operation: Callable[..., Any], parameters: Any, kind: str, secrets: Iterable[str] = ()
    ) -> dict[str, Any]:
        result = self.run_operation(
            {
                "function": f"{operation.__module__.partition('module_utils.')[2]}.{operation.__name__}",
                "parameters": json.dumps({"parameters": parameters}),
                "kind": kind,
                "run": (self.store / "run").get(),
                "secrets": list(secrets),
            }
        )
        self.changes += result.get("changes", [])
        self.diffs += result.get("diff", [])
        self.warnings += result.get("warnings", [])
        if result.get("failed"):
            raise Failure(
                "\n".join(str(result[key]) for key in ("msg", "module_stderr", "module_stdout") if result.get(key))
            )
        return result
