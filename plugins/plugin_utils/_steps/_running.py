"""Decides whether a step applies to its host, and runs it."""

from __future__ import annotations

import importlib

from ...module_utils._components import _software
from ...module_utils._shared.errors import Failure
from .._model import _components
from .._model._components import Component
from .._software._survey import Application
from . import _heads
from ._progress import Progress
from ._step import STEPS, Registered, Result, Step, declared_software

for _file in ("_day_two", "_gpu_stack", "_hosts", "_jobs", "_monitoring", "_slurm"):
    importlib.import_module(f".{_file}", __package__)  # each registers its steps

CONVERGE = "converge"


def component_of(name: str) -> Component:
    """A playbook may have steps too."""
    return _components.declared().get(name) or Component(name)


def _registered(component: Component, name: str) -> Registered:
    if registered := STEPS.get((component.name, name)):
        return registered
    if name != CONVERGE or component.name not in _components.declared():
        raise Failure(f"there is no step {name} of {component.name}")
    return Registered(_converge_as_declared, once=False, surveyed=True)


def run(step: Step, name: str = CONVERGE) -> Result:
    registered = _registered(step.component, name)
    if not registered.surveyed:
        return registered.function(step)
    if reason := reason_to_skip(step) or (name == CONVERGE and _nothing_to_do(step)):
        return {"skipped": True, "msg": reason}
    if registered.once and step.own_survey.application and not step.plan.alone:
        return _once(step, step.own_survey.application, name, registered)
    return registered.function(step)


def remove(step: Step) -> None:
    """What Slurm's files named comes out only after they no longer do."""
    if step.component.name in step.survey.facts["components"] and not reason_to_skip(step):
        _registered(step.component, CONVERGE).function(step)


def _converge_as_declared(step: Step) -> None:
    step.change(_software.converge, declared_software(step))


def reason_to_skip(step: Step) -> str:
    component, plan, survey = step.component, step.plan, step.survey
    if step.task.target == _heads.absent(step.task.store, step.task.groups):
        return f"{step.task.target} did not answer at the start of this run"
    if plan.image:
        boots = "compute" in survey.kinds and survey.wanted["runtime"]
        if not component.image or not step.wanted or (component.image == "boot" and not boots):
            return "this image does not hold it"
    if component.only_if and component.only_if != ("joined" if plan.joined else "managed"):
        return f"it is only for a cluster whose Slurm is {component.only_if}"
    if component.runs_on == "monitoring":
        return "" if plan.monitoring.host else "no run has reached the monitoring host yet"
    return "" if survey.kinds.intersection(component.hosts) else f"it is only for {' and '.join(component.hosts)} hosts"


def _nothing_to_do(step: Step) -> str:
    component = step.component
    if step.survey.wanted.get(component.feature, True):
        return ""
    if component.removed_after_slurm or (component.traces and component.name not in step.survey.facts["components"]):
        return "it is switched off"
    return ""


def _once(step: Step, application: Application, name: str, registered: Registered) -> Result:
    """run_once fails under the strategy free, and skips all hosts if a condition skips the first."""
    task, progress = step.task, Progress(step.task, application)
    # Under free, a later plan or a host that has caught up may call for the step again.
    moment = f"{task.store.plan_name(step.own_survey)} {len(progress.hosts('ended'))} {len(progress.hosts('changed'))}"
    outcome = progress.store / "once" / step.component.name / name / task.target / moment
    with outcome.locked():
        if (earlier := outcome.get()) is None:
            try:
                result = registered.function(step)
            except Failure as failure:
                outcome.put(str(failure))
                raise
            outcome.put("")
            return result
    if earlier:
        raise Failure(earlier)
    return None
