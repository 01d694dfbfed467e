"""How far each host of a play has come with one role. Hosts run in separate processes, and in any order."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from .._model import _settings
from .._model._problems import Problems
from .._software._survey import Application, Survey
from ._task import Task

# A host that a condition leaves out never starts. The others wait for it only this long after the last one has ended.
IDLE_SECONDS = 10
MOST_SECONDS = 7200


class Progress:
    def __init__(self, task: Task, application: Application) -> None:
        self.task, self.store = task, task.store / "applications" / application.key

    def mark(self, stage: str) -> None:
        (self.store / stage / self.task.host).put(True)

    def hosts(self, stage: str) -> set[str]:
        return (self.store / stage).names()

    def have_ended(self, hosts: list[str]) -> bool:
        return self.hosts("ended") >= set(hosts)

    def is_last(self) -> bool:
        """Under a strategy that keeps hosts in step, each one is."""
        return self.task.in_step or self.have_ended(self.task.batch)

    def wait(self, condition: Callable[[], object]) -> None:
        """Returns when it holds, or when no other host has been at work for a while."""
        self.mark("waiting")
        began = busy_at = time.monotonic()
        while not condition() and time.monotonic() < min(busy_at + IDLE_SECONDS, began + MOST_SECONDS):
            if self.hosts("started").intersection(self.task.batch) - self.hosts("ended") - self.hosts("waiting"):
                busy_at = time.monotonic()
            time.sleep(0.1)
        (self.store / "waiting" / self.task.host).directory.unlink()

    def offer_settings(self, survey: Survey) -> None:
        values = {name: getattr(survey.settings, name) for name in _settings.marked("cluster_wide")}
        with (self.store / "settings").locked():
            known: list[tuple[str, dict[str, Any]]] = (self.store / "settings").get() or []
            if all(its != values for _, its in known):
                (self.store / "settings").put([*known, (survey.host, values)])

    def refuse_disagreement(self) -> None:
        (first, usual), *others = (self.store / "settings").get()
        problems = Problems()
        for host, values in others:
            for name in (name for name in values if values[name] != usual[name]):
                problems.add(f"gpuops_{name} is not the same as on {first}, but it holds for the whole cluster", host)
        problems.refuse()
