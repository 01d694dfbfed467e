"""A step is what one task does for one role: it turns settings and the plan into a call of module_utils."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Optional, cast

from ...module_utils._components import _software
from ...module_utils._components._monitoring.gate import Port
from ...module_utils._shared.errors import Failure
from ...module_utils._system import _host
from ...module_utils._system._files import sha256
from .._model import _settings
from .._model._components import Component
from .._model._paths import ROLES
from .._model._settings import Settings
from .._planner._types import Node, Plan
from .._software._survey import Survey
from . import _templates
from ._task import Answer, Parameters, Task

Result = Optional[Mapping[str, Any]]


@dataclass
class Step:
    task: Task
    component: Component
    options: Mapping[str, Any] = field(default_factory=dict)  # from the task
    is_prerequisite: bool = False

    @functools.cached_property
    def own_survey(self) -> Survey:
        if (survey := self.task.store.survey(self.task.host)) is None:
            raise Failure(f"{self.task.host} has not been surveyed; apply a role by its main tasks")
        return survey

    @functools.cached_property
    def plan(self) -> Plan:
        return self.task.store.plan(self.own_survey)

    @functools.cached_property
    def survey(self) -> Survey:
        """Of the host that the component is on."""
        if self.component.runs_on:
            return self.plan.head.survey if self.component.runs_on == "head" else self.plan.monitoring.survey
        return self.own_survey.with_settings(self.plan.overrides)

    @functools.cached_property
    def node(self) -> Node:
        return self.task.store.node(self.own_survey)

    @property
    def settings(self) -> Settings:
        return self.survey.settings

    def settings_with_secrets(self) -> Settings:
        variables = self.task.variables
        own = self.task.target == self.task.host
        return _settings.checked(
            variables.own() if own else {**variables.of_host(self.task.target), **variables.overrides}
        )

    @property
    def wanted(self) -> bool:
        return self.survey.wanted[self.component.feature]

    @property
    def state(self) -> str:
        return "present" if self.wanted else "absent"

    @property
    def os(self) -> dict[str, Any]:
        return self.survey.system.of_role(self.component.name)

    def _context(self) -> dict[str, Any]:
        survey = self.survey
        context = {
            "survey": survey,
            "settings": survey.settings,
            "facts": survey.facts,
            "os": self.os,
            "plan": self.plan,
        }
        return context if self.component.runs_on else {**context, "node": self.node}

    def template(self, name: str, **more: Any) -> str:
        return _templates.render(self.component.name, name, {**self._context(), **more})

    def file(self, name: str) -> str:
        return (ROLES / self.component.name / "files" / name).read_text()

    def files(self, entries: Iterable[Mapping[str, Any]], **more: Any) -> list[dict[str, Any]]:
        def content(entry: Mapping[str, Any]) -> str:
            if "json" in entry:
                context = self._context()
                return _host.marked_json(
                    1, **{key: _templates.evaluate(its, context) for key, its in entry["json"].items()}
                )
            return self.template(entry["template"], **more) if "template" in entry else self.file(entry["file"])

        return [
            {"path": entry["path"], "content": content(entry), "restarts": entry.get("restarts")} for entry in entries
        ]

    def sources(self, name: str) -> list[Mapping[str, Any]]:
        return [
            {**source, "sent": None, "sha256": source["sha256"] or (source["file"] and sha256(Path(source["file"])))}
            for source in (getattr(self.settings, name) if name else ())
        ]

    def declared(self, **more: Any) -> _host.Component:
        """What component.yml and the role's vars/ say. `more` are further variables for its templates."""
        return _host.Component(
            state=self.state,
            packages=self.os.get("packages", []),
            files=self.files([*self.os.get("files", []), *self.component.files], **more),
            sources=self.sources(self.component.sources),
        )

    def port(self, address: str, number: int) -> Port:
        allow = list(dict.fromkeys([*self.plan.addresses, *self.settings.firewall_allow]))
        return Port(address=f"{address}:{number}", allow=allow, allow_host=self.plan.monitoring.outside_host)

    def exporter_port(self) -> Port:
        return self.port(self.node.address, self.component.scrape["port"])

    def change(
        self, operation: Callable[[_host.Host, Parameters], Answer], parameters: Parameters, *secrets: str | None
    ) -> Answer:
        def with_files() -> Parameters:
            given = cast("dict[str, Any]", parameters)
            sent = [
                {**its, "sent": its["file"] and self.task.send(Path(its["file"]))["path"]} for its in given["sources"]
            ]
            return cast(Parameters, {**given, "sources": sent})

        kind = "builds_image" if self.plan.image and self.component.image == "boot" else "changes"
        return self.task.change(operation, parameters, kind=kind, secrets=secrets, with_files=with_files)


class Registered(NamedTuple):
    function: Callable[[Step], Result]
    once: bool
    surveyed: bool


STEPS: dict[tuple[str, str], Registered] = {}


def step_of(
    role: str, name: str = "converge", *, once: bool = False, surveyed: bool = True
) -> Callable[[Callable[[Step], Result]], Callable[[Step], Result]]:
    """`once` is for a step that one host runs on behalf of all. Without `surveyed`, it needs no survey and no plan."""

    def register(function: Callable[[Step], Result]) -> Callable[[Step], Result]:
        STEPS[role, name] = Registered(function, once, surveyed)
        return function

    return register


def declared_software(step: Step) -> _software.Parameters:
    """For a role that has no step of its own."""
    component = step.component
    parameters = cast(_software.Parameters, {**step.declared(), **component.options})
    parameters["name"], parameters["units"] = component.name, component.units
    if step.component.scrape:
        parameters["exporter"] = step.exporter_port()
    return parameters
