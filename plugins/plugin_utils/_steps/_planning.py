"""Gathers what the planner needs, from the inventory, the surveys and the head, and stores its plan."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils._components import _facts, _role_settings, _surroundings
from ...module_utils._components._records import Record
from ...module_utils._shared.errors import Failure
from ...module_utils._system import _lock
from .._checks import _groups
from .._checks._heads import shared_directory
from .._model import _components, _settings, _systems
from .._model._inventory import SSH_ADDRESS, Inventory
from .._planner import _alone, _booted, _lease, _plan, _spank
from .._planner._slurm import _slurm_files
from .._planner._types import Plan
from .._software._survey import Application, Survey
from . import _heads, _surveying
from ._progress import Progress
from ._task import Task


@dataclass(frozen=True)
class Options:
    image: bool = False
    lock: bool = False
    upgrading: bool = False
    without: list[str] = field(default_factory=list)


def check_inventory(task: Task, *, image: bool) -> Inventory:
    """No host is contacted."""
    overrides = task.variables.overrides
    inventory = _read(task, lambda host: {**task.variables.of_host(host), **overrides}, image=image)
    (task.store / "inventory").put(inventory)
    return inventory


def _read(task: Task, variables_of: _groups.VariablesOf, *, image: bool = False) -> Inventory:
    inventory = _groups.read(task.groups, variables_of, whole_cluster=not image)
    if not image:
        _slurm_files.check_inventory(inventory)
    distinct = {id(settings): settings for settings in inventory.settings.values()}
    public = {key: settings.without_secrets() for key, settings in distinct.items()}
    return replace(inventory, settings={host: public[id(own)] for host, own in inventory.settings.items()})


def plan(task: Task, own: Survey, options: Options) -> Plan:
    application = own.application
    if application:
        Progress(task, application).refuse_disagreement()
    if application and own.settings.alone:
        task.store.put_plan(_for_one_host(task, own, application))
        return task.store.plan(own)
    # In a site's own play every host comes here, and the first one plans for all that have been surveyed by then.
    with (task.store / "plan").locked():
        if not application or (task.store / "planned" / own.host).get() != application.key:
            found = (task.store.survey(host) for host in task.batch)
            surveys = {survey.host: survey for survey in found if survey and not survey.settings.alone}
            task.store.put_plan(
                _booted.image_plan(surveys) if options.image else _for_cluster(task, own, surveys, options)
            )
            for host, survey in surveys.items() if application else ():
                (task.store / "planned" / host).put(survey.application and survey.application.key)
    return task.store.plan(own)


def _for_one_host(task: Task, survey: Survey, application: Application) -> Plan:
    location = survey.joined if _surveying.has_slurm(survey.facts) else None
    questions = _surroundings.Questions(
        host=survey.host,
        slurm=location,
        slurm_is_ours=survey.facts["slurm_is_ours"],
        needs_controller=_components.changes_slurm(application.role, survey.settings),
    )
    ssh_address = str(task.variables.own().get(SSH_ADDRESS, survey.host))
    return _alone.plan(
        survey, application.role, task.read(_surroundings.describe, questions), ssh_address, task.play_hosts[0]
    )


def _for_cluster(task: Task, own: Survey, surveys: dict[str, Survey], options: Options) -> Plan:
    application = own.application
    if application:
        inventory = _with_overrides(task, application, surveys, {}, {})
    else:
        inventory = (task.store / "inventory").get() or check_inventory(task, image=False)
    absent = _heads.absent(task.store, task.groups)
    inventory = replace(inventory.without(set(options.without)), absent_head=absent)
    surveys = {host: survey for host, survey in surveys.items() if host in inventory.settings}
    if inventory.head not in surveys:
        surveys[inventory.head] = _head_outside_the_play(task, inventory, application)
    head = surveys[inventory.head]
    known = (
        survey for survey in surveys.values() if "slurm" in survey.kinds and survey.facts["os"] in _systems.supported()
    )
    questions = _facts.HeadQuestions(
        hosts=list(inventory.settings),
        versions=bool(inventory.booted),
        builds=sorted(set(map(_spank.build_name, known))),
        joined=head.joined,
        lease=None,
        shared=shared_directory(inventory),
    )

    def ask(lease: dict[str, Any] | None) -> _facts.KeptOnHead:
        questions["lease"] = lease
        return task.read(_facts.kept_on_head, questions)

    locks = options.lock and not task.check_mode
    kept = _lease.taken(inventory.shared, ask) if locks else ask(None)
    if locks:
        (task.store / "lease").put(kept["lease"]["number"])
        # Where hosts may run different roles at once, a rising number would make them refuse one another.
        (task.store / "run").put(None if application else str(kept["lease"]["number"]))
    try:
        shared = _shared_overrides(task, application, head) if application else {}
        if application:
            inventory = _with_overrides(task, application, surveys, kept["records"], shared).without(options.without)
            inventory = replace(inventory, absent_head=absent)
            surveys = {host: replace(survey, settings=inventory.settings[host]) for host, survey in surveys.items()}
        made = _plan.plan(inventory, kept, surveys, upgrading=options.upgrading)
        restoring = any(settings.restore_from for settings in (inventory.shared, own.settings))
        if not kept["has_run"] and options.lock and not restoring:
            _plan.refuse_takeover(inventory, surveys)
    except Failure:
        unlock(task)
        raise
    return replace(made, overrides=shared, forgotten=options.without)


def _head_outside_the_play(task: Task, inventory: Inventory, application: Application | None) -> Survey:
    """It keeps what earlier roles have given it."""
    survey = _surveying.of_target(task, inventory.head, inventory.shared)
    if not application:
        return survey
    memory = _surveying.remembered(task, survey.host, survey.facts)
    return replace(
        survey, application=replace(application, overrides={}, recalled=_surveying.recalled(task, memory, ""))
    )


def unlock(task: Task) -> None:
    """The target is the head."""
    if number := (task.store / "lease").get():
        task.read(_lock.release, number)
        for name in ("lease", "run"):
            (task.store / name).put(None)


def lasting(overrides: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in overrides.items() if name not in _settings.marked("one_run")}


@functools.cache
def settings_for_all_hosts() -> frozenset[str]:
    """Those that are cluster-wide, or that belong to a role which acts on one host whatever the play's hosts are."""
    central = (name for name, component in _components.declared().items() if component.runs_on)
    return frozenset(_settings.marked("cluster_wide")).union(*map(_settings.of_role, central))


def _for_all_hosts(overrides: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in overrides.items() if name in settings_for_all_hosts()}


def _shared_overrides(task: Task, application: Application, head: Survey) -> dict[str, Any]:
    """This role's and those of earlier ones. The head remembers them, so that the next role does not undo them."""
    role, own = application.role, _for_all_hosts(application.overrides)
    # The head may have noted its own settings already, and they must stay.
    owned = [name for name in _settings.of_role(role) if name in settings_for_all_hosts()]
    change = _role_settings.Change(
        entry=role + _surveying.FOR_THE_CLUSTER, settings=lasting(own), owned=owned, components=None
    )
    memory, _ = _surveying.remember(task, head.host, head.facts, change)
    return {**_surveying.recalled(task, memory, role, for_cluster=True), **own}


def _with_overrides(
    task: Task,
    application: Application,
    surveys: Mapping[str, Survey],
    records: Mapping[str, Record],
    shared: Mapping[str, Any],
) -> Inventory:
    now = _settings.as_variables(_for_all_hosts(application.overrides))
    earlier = {name: value for name, value in _settings.as_variables(shared).items() if name not in now}
    secret_names = _settings.as_variables(dict.fromkeys(_settings.secrets()))
    secrets = {name: value for name, value in task.variables.overrides.items() if name in secret_names}
    in_play = set(task.all_play_hosts)

    def variables_of(host: str) -> dict[str, Any]:
        inventory, its = task.variables.of_host(host), surveys[host].application if host in surveys else None
        own = {**its.recalled, **its.overrides} if its else records.get(host, {}).get("overrides", {})
        given = {**inventory, **_settings.as_variables(own)}
        # A host outside the play keeps a value that the inventory gives it, and is then named as disagreeing.
        given = {**given, **now} if host in in_play else {**now, **given}
        return {**given, **earlier, **secrets}

    return _read(task, variables_of)
