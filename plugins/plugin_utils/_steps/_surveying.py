"""Surveys a host: its settings, from wherever Ansible has them, and its facts."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from ...module_utils._components import _facts, _role_settings
from ...module_utils._components._facts import Facts
from ...module_utils._shared.errors import Failure
from .._checks import _compatibility, _rules
from .._model import _components, _settings, _systems
from .._model._inventory import COMPUTE, HEAD, LOGIN, MONITORING, head_of
from .._model._problems import Problems
from .._model._settings import PREFIX, Settings
from .._software import _survey
from .._software._survey import Application, Survey
from ._progress import Progress
from ._task import Task

# The head keeps what a role has set for the whole cluster under the role's name and this.
FOR_THE_CLUSTER = ", for the cluster"
KINDS = {HEAD: "head", COMPUTE: "compute", LOGIN: "login", MONITORING: "monitoring"}


def of_target(task: Task, host: str, settings: Settings, *, image: bool = False) -> Survey:
    managed = settings.manage_slurm
    facts, clock = _ask(task, _survey.questions(settings, find_slurm=not managed, may_install_slurm=managed))
    return Survey(host, settings.without_secrets(), facts, clock, _kinds(_groups(task, host), facts, image=image))


def for_playbook(task: Task, *, image: bool) -> Survey:
    survey = of_target(task, task.host, _settings.checked(task.variables.own()), image=image)
    if image:
        _compatibility.check_host(survey, running=False)
    return _keep(task, survey)


def for_role(task: Task, role: str, arguments: Mapping[str, Any] | None = None) -> Survey:
    """`arguments` are those of the role's module, as variables. A module never looks beyond its own host."""
    given = {**task.variables.own(), **(arguments or {})}
    settings, groups = _settings.checked(given), _groups(task, task.host)
    alone = arguments is not None or not groups or not head_of(task.groups)
    needs_groups = _components.declared()[role].needs_groups
    if alone and needs_groups:
        raise Failure(
            f"the role {role} works on the cluster as a whole, so it needs the inventory groups {HEAD} and {COMPUTE}, "
            f"and {task.host} in one of our groups; see docs/first-cluster.md"
        )
    may_install = settings.manage_slurm and not alone
    facts, clock = _ask(task, _survey.questions(settings, find_slurm=True, may_install_slurm=may_install))
    foreign = has_slurm(facts) and not facts["slurm_is_ours"]
    alone = alone or (foreign and settings.manage_slurm and not needs_groups)

    memory = remembered(task, task.host, facts)
    names = (name.removeprefix(PREFIX) for name in (*task.variables.overrides, *(arguments or ())))
    overrides = {name: getattr(settings, name) for name in names if name not in _settings.secrets()}
    from_others = recalled(task, memory, role)
    settings, components = settings.replace({**from_others, **overrides}), []
    if alone:
        components = _components_afterwards(role, settings, memory, facts)
        settings = _components.limited_to(components, settings)
    problems = Problems()
    with problems.of(task.host):
        _rules.check(settings)
        _rules.check_identity(settings)
        if alone:
            _rules.check_cluster_wide(settings)
    problems.refuse()

    counter = task.store / "applied" / task.play / role / task.host
    counter.put(number := (counter.get() or 0) + 1)
    application = Application(role, f"{task.play} {role} {number}", overrides, from_others, components)
    kinds = _kinds(groups or _groups_by_daemons(facts), facts, image=False)
    survey = Survey(task.host, settings.without_secrets(), facts, clock, kinds, application)
    Progress(task, application).offer_settings(survey)
    return _keep(task, survey)


def remembered(task: Task, host: str, facts: Facts) -> _role_settings.Stored:
    """What this run has saved counts too, since check mode writes nothing to the host."""
    return (task.store / "remembered" / host).get() or facts["role_settings"]


def remember(
    task: Task, host: str, facts: Facts, change: _role_settings.Change
) -> tuple[_role_settings.Stored, _role_settings.Stored]:
    """Before and after. Under the strategy free, another host may be changing the head's at the same time."""
    with (place := task.store / "remembered" / host).locked():
        before = remembered(task, host, facts)
        place.put(after := _role_settings.changed(before, change))
    return before, after


def recalled(task: Task, memory: _role_settings.Stored, role: str, *, for_cluster: bool = False) -> dict[str, Any]:
    """The settings of earlier roles. A role's own settings, and those from -e, are always taken as they are now."""
    current = {*_settings.of_role(role), *(name.removeprefix(PREFIX) for name in task.variables.extra)}
    entries = (entry for entry in memory["roles"] if entry.endswith(FOR_THE_CLUSTER) == for_cluster)
    of_others = (memory["roles"][entry] for entry in entries if entry.removesuffix(FOR_THE_CLUSTER) != role)
    found = {name: value for settings in of_others for name, value in settings.items() if name not in current}
    return {name: value for name, value in found.items() if PREFIX + name in _settings.specs()}


def _components_afterwards(role: str, settings: Settings, memory: _role_settings.Stored, facts: Facts) -> list[str]:
    declared = _components.declared()
    in_slurm = (name for name in facts["components"] if declared[name].slurm and not declared[name].needs_groups)
    from_site = (other for name in in_slurm for other in _components.with_prerequisites(name, settings))
    before = set(memory["components"] if memory["alone"] else from_site) & declared.keys()
    state = declared[role].state
    if settings.leave or (state and getattr(settings, state) == "absent"):
        return sorted(before - {role})
    return sorted({*before, *_components.with_prerequisites(role, settings)})


def _ask(task: Task, questions: _facts.Questions) -> tuple[Facts, tuple[float, float]]:
    asked_at = time.time()
    facts = task.read(_facts.gather, questions)
    return facts, (facts["time"] - time.time(), facts["time"] - asked_at)


def has_slurm(facts: Facts) -> bool:
    return "version" in (facts["joined"] or {})


def _groups(task: Task, host: str) -> set[str]:
    return {kind for group, kind in KINDS.items() if host in task.groups.get(group, ())}


def _groups_by_daemons(facts: Facts) -> set[str]:
    computes = facts["slurmd_active"] or (facts["nvidia"]["gpus_on_bus"] and not has_slurm(facts))
    return {*["head"] * facts["controller_active"], *["compute"] * bool(computes)} or {"login"}


def _kinds(groups: set[str], facts: Facts, *, image: bool) -> frozenset[str]:
    # An image for GPU nodes may be built on a host without any.
    has_gpus = facts["nvidia"]["gpus_on_bus"] or (image and facts["nvidia"]["library"])
    more = {
        "all": True,
        "slurm": groups - {"monitoring"},
        "gpu": "compute" in groups and has_gpus,
        "tcpxo": "compute" in groups and facts["tcpxo"],
    }
    return frozenset({*groups, *(kind for kind, applies in more.items() if applies)})


def _keep(task: Task, survey: Survey) -> Survey:
    if "gpu" in survey.kinds and survey.facts["nvidia"]["mig"]:
        # Only this host fails, and it keeps its record.
        raise Failure("its GPUs are split by MIG, which is not supported; turn that off with nvidia-smi -mig 0")
    if survey.facts["os"] in _systems.supported():
        _ = survey.wanted, survey.slurm, survey.nvidia  # worked out here, where hosts run side by side
    (task.store / "surveys" / survey.host).put(survey)
    return survey
