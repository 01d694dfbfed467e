"""What the tasks of one run pass on to one another, in files that Ansible removes when the run ends.

A registered result would belong to every host, and Ansible may walk all of it at each use. No secret is kept here.
"""

from __future__ import annotations

import contextlib
import fcntl
import functools
import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote, unquote

from ...module_utils._shared.errors import Failure
from ...module_utils._shared.storage import replacing
from .._planner._types import Node, Plan
from .._software._survey import Survey


@dataclass(frozen=True)
class Store:
    directory: Path

    def __truediv__(self, name: str) -> Store:
        return Store(self.directory / f"={quote(name, safe='')}")

    def put(self, value: Any) -> None:
        self.directory.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.directory, 0o600, durable=False) as file:
            pickle.dump(value, file)

    def get(self) -> Any:
        """None if nothing was put here."""
        try:
            return pickle.loads(self.directory.read_bytes())
        except FileNotFoundError:
            return None

    def names(self) -> set[str]:
        return {unquote(path.name[1:]) for path in self.directory.glob("=*")}

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Each host's task runs in a process of its own."""
        self.directory.parent.mkdir(parents=True, exist_ok=True)
        with self.directory.with_name(f"lock{self.directory.name}").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def survey(self, host: str) -> Survey | None:
        return cast("Survey | None", (self / "surveys" / host).get())

    def put_plan(self, plan: Plan) -> None:
        """Field by field, so that a task reads only the parts that it uses, however large the cluster is."""
        place = self / "plans" / (name := os.urandom(8).hex())
        for part in (part.name for part in fields(plan) if part.name != "nodes"):
            (place / part).put(getattr(plan, part))
        for host, node in plan.nodes.items():
            (self / "nodes" / host).put(node)
        (self / "plan of" / plan.head.survey.host if plan.alone else self / "plan").put(name)

    def plan_name(self, survey: Survey | None) -> str:
        name = (self / "plan of" / survey.host if survey and survey.settings.alone else self / "plan").get()
        if name is None:
            raise Failure("there is no plan; apply one of our roles, or import the playbook gpuops.slurm.preflight")
        return str(name)

    def plan(self, survey: Survey | None) -> Plan:
        """It has no `nodes`; see `node`."""
        return cast(Plan, _Fields(self / "plans" / self.plan_name(survey)))

    def node(self, survey: Survey) -> Node:
        """From the last plan that the host was part of."""
        if (node := (self / "nodes" / survey.host).get()) is None:
            raise Failure(f"{survey.host} is not part of the plan; is it in one of our inventory groups?")
        return cast(Node, node)


class _Fields:
    def __init__(self, place: Store) -> None:
        self._read = functools.cache(lambda name: (place / name).get())

    def __getattr__(self, name: str) -> Any:
        return self._read(name)
