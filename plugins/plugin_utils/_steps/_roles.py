"""The steps around any role in a site's own play, and the modules that do a role's work in one task."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._components import _records, _role_settings
from ...module_utils._shared.errors import Failure
from .._model import _components, _settings
from .._model._components import Component
from .._software._survey import Application
from . import _planning, _running, _slurm, _surveying
from ._progress import Progress
from ._step import Step, step_of
from ._task import Task


def _application(step: Step) -> Application:
    if not step.own_survey.application:
        raise Failure("this step is only for a role in a site's own play")
    return step.own_survey.application


@step_of("preflight", "prerequisites")
def prerequisites(step: Step) -> None:
    """On a cluster that site manages, they are its business."""
    role = _application(step).role
    if step.plan.verify_only or not step.survey.wanted[_components.declared()[role].feature]:
        return
    for name in _needed_here(step, role)[:-1]:
        other = Step(step.task, _components.declared()[name], is_prerequisite=True)
        if other.wanted:
            _running.run(other)


def _needed_here(step: Step, role: str) -> list[str]:
    """A host that the role itself passes over still gets what Slurm's files will name."""
    applies = not _running.reason_to_skip(Step(step.task, _components.declared()[role]))
    direct = _components.direct_prerequisites(role, step.settings)
    needed = (name for name in direct if applies or _components.changes_slurm(name, step.settings))
    return [*dict.fromkeys(name for other in needed for name in _needed_here(step, other)), role]


@step_of("preflight", "finish")
def finish(step: Step) -> None:
    """Without our groups, each host also writes its own part of Slurm's files."""
    application, plan = _application(step), step.plan
    changes_slurm = _components.changes_slurm(application.role, step.settings)
    passed_over = _running.reason_to_skip(Step(step.task, _components.declared()[application.role]))
    _remember(step, on_host=changes_slurm or not passed_over)
    if plan.alone and not plan.verify_only and changes_slurm:
        if plan.changed_records and "compute" in step.survey.kinds:
            step.task.change(_records.save, plan.changed_records)
        if not step.survey.facts["controller_active"]:
            _slurm.write_own_files(step)
    Progress(step.task, application).mark("ended")


def _remember(step: Step, *, on_host: bool) -> None:
    """The role's settings, so that the next role does not undo them."""
    task, application, plan = step.task, _application(step), step.plan
    own, components = _planning.lasting(application.overrides), None
    if plan.alone and not plan.verify_only:
        components = application.components
        own = own if application.role in components else {}
    elif not plan.alone:
        own = {name: value for name, value in own.items() if name not in _planning.settings_for_all_hosts()}
    owned = _settings.of_role(application.role)
    if task.host == plan.head.host and not plan.alone:  # the plan has seen to those that hold for all hosts
        owned = [name for name in owned if name not in _planning.settings_for_all_hosts()]
    change = _role_settings.Change(entry=application.role, settings=own, owned=owned, components=components)
    before, after = _surveying.remember(task, task.host, step.own_survey.facts, change)
    if after != before and on_host:
        task.change(_role_settings.save, after)


@step_of("preflight", "apply")
def apply(step: Step) -> None:
    """Without our groups: the controller waits for the other hosts, and puts the new settings in force."""
    task, application = step.task, _application(step)
    if not step.plan.alone or step.plan.verify_only or not _components.changes_slurm(application.role, step.settings):
        return
    progress = Progress(task, application)
    if step.survey.facts["controller_active"]:
        progress.wait(lambda: progress.have_ended(task.batch))
        progress.refuse_disagreement()
        _slurm.change_site_files(step)
    elif progress.have_ended(task.play_hosts) and progress.hosts("changed") and not progress.hosts("controller"):
        task.warnings.append(
            "Slurm's controller was not part of this play, so the new settings are not in force. "
            f"Apply {application.role} to the controller and to all compute nodes in one play"
        )


@step_of("preflight", "remove")
def remove(step: Step) -> None:
    task, application = step.task, step.own_survey.application
    if step.plan.verify_only or not (application or (task.store / "slurm files changed").get()):
        return
    if application and not step.plan.alone and not Progress(task, application).is_last():
        return
    for component in _components.removed_after_slurm(step.settings, step.survey.wanted):
        if not component.runs_on and (not application or component.name == application.role):
            _running.remove(Step(task, component))


@step_of("preflight", "forget")
def forget(step: Step) -> None:
    """After site, the inventory alone says what holds."""
    stored = step.survey.facts["role_settings"]
    if stored["roles"] or stored["components"]:
        step.task.change(_role_settings.save, None)


@step_of("preflight", "unlock", once=True)
def unlock(step: Step) -> None:
    task, application, head = step.task, step.own_survey.application, step.plan.head
    if step.plan.alone or (application and not Progress(task, application).is_last()):
        return
    memory = _surveying.remembered(task, head.host, head.survey.facts)
    if application and memory != head.survey.facts["role_settings"]:
        task.change(_role_settings.save, memory)
    _planning.unlock(task)


def note_start(task: Task) -> None:
    step = Step(task, _components.declared()["preflight"])
    progress = Progress(task, _application(step))
    progress.mark("started")
    if step.own_survey.facts["controller_active"]:
        progress.mark("controller")


@contextlib.contextmanager
def ending_on_failure(task: Task) -> Iterator[None]:
    """So that no other host waits for this one."""
    try:
        yield
    except BaseException:
        if (survey := task.store.survey(task.host)) and survey.application:
            Progress(task, survey.application).mark("ended")
        raise


def run_module(task: Task, role: str, arguments: Mapping[str, Any]) -> None:
    component, around = _components.declared()[role], Step(task, _components.declared()["preflight"])
    survey = _surveying.for_role(task, role, _as_variables(component, arguments))
    note_start(task)
    task.warnings += _planning.plan(task, survey, _planning.Options()).warnings
    prerequisites(around)
    _running.run(Step(task, component))
    finish(around)
    apply(around)
    remove(around)


def _as_variables(component: Component, arguments: Mapping[str, Any]) -> dict[str, Any]:
    names, values = {**component.module, "state": component.state}, {}
    for option, value in ((option, value) for option, value in arguments.items() if value is not None):
        if option not in names:
            raise Failure(f"{component.name} has no option {option}; its options are {', '.join(sorted(names))}")
        if names[option].endswith("*"):
            prefix = names[option].removesuffix("*")
            values.update(
                {prefix + key: its for key, its in _settings.convert(value, {"type": "dict"}, option).items()}
            )
        else:
            values[names[option]] = value
    return _settings.as_variables(values)
