"""The steps of Slurm's daemons and files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from ...module_utils._components._accounting import daemon as accounting
from ...module_utils._components._accounting import entities, groups
from ...module_utils._components._slurm import controller, daemon, join, shared_state, standby
from ...module_utils._shared.errors import Failure
from .._model import _components
from .._software._survey import Survey
from ._progress import Progress
from ._step import Result, Step, step_of
from ._task import Unreachable

INCLUDED_HEADING = (
    "# Managed by gpuops.slurm; edits are overwritten. "
    "Where the site sets a key too, its value is part of the one here."
)
SETS_UP_THE_CONTROLLER = ("slurm_controller", "slurm_compute", "accounting")


@step_of("accounting", once=True)
def slurmdbd(step: Step) -> None:
    password = step.settings_with_secrets().accounting_password if step.settings.accounting_database else None
    parameters = accounting.Parameters(
        **step.declared(),
        slurm=step.survey.slurm.with_daemon("slurmdbd"),
        user=step.plan.slurm.user,
        configuration=step.template("slurmdbd.conf.j2"),
        password=password,
        tuning={"path": step.os["tuning_file"], "content": step.template("mariadb.cnf.j2")},
        client_packages=step.os["client_packages"],
    )
    step.change(accounting.converge, parameters, password)


@step_of("accounting", "accounts", once=True)
def accounts(step: Step) -> None:
    declared = {kind: getattr(step.settings, f"accounting_{kind}") for kind in entities.KINDS}
    if step.wanted and any(declared.values()):
        step.change(entities.converge, declared)
    present = (account for account in declared["accounts"] if step.wanted and account["state"] == "present")
    by_account = {account["name"].lower(): account["groups"] for account in present if account["groups"]}
    if by_account or step.survey.facts["has_account_groups"]:
        users = [{"name": user["name"], "accounts": user["accounts"]} for user in declared["users"]]
        files = step.files(step.component.options["group_files"])
        step.change(groups.converge, groups.Parameters(files=files, groups=by_account, users=users))


@step_of("accounting", "remove", once=True)
def remove_slurmdbd(step: Step) -> None:
    named_no_more = (step.task.store / "slurm files changed").get()
    if named_no_more and not step.wanted and "accounting" in step.survey.facts["components"]:
        slurmdbd(step)


def _prepared(step: Step) -> list[str]:
    """The nodes on which this run has installed what Slurm's files will name."""
    if step.survey.wanted["job_hooks"]:
        return sorted((step.task.store / "has hooks").names())
    return [step.plan.node_names[host] for host in step.task.batch if host in step.plan.node_names]


@contextlib.contextmanager
def _left_to_the_last_host(step: Step) -> Iterator[None]:
    """Under the strategy free, Slurm's files may not be able to change before the other hosts have caught up."""
    application = step.own_survey.application
    is_last = not application or Progress(step.task, application).is_last()
    try:
        yield
    except Failure as failure:
        if is_last:
            raise
        step.task.warnings.append(f"this is tried again when the play's other hosts have caught up: {failure}")


@step_of("slurm_controller", once=True)
def slurmctld(step: Step) -> Result:
    plan, application = step.plan, step.own_survey.application
    if application and not plan.head.has_controller and application.role not in SETS_UP_THE_CONTROLLER:
        return {"skipped": True, "msg": "the head has no controller yet"}
    names = ("slurm.conf", "cgroup.conf", "gres.conf", *["topology.conf"] * bool(plan.files.topology_conf))
    parameters = controller.Parameters(
        **step.declared(),
        slurm=step.survey.slurm.with_daemon("slurmctld"),
        user=plan.slurm.user,
        directories=plan.slurm.controller_directories,
        configuration={name: step.template(f"{name}.j2") for name in names},
        is_backup=plan.acts_through_backup,
        is_proven=bool((step.task.store / "shared state proven").get()),
        plugstack=plan.plugstack,
        records=plan.changed_records,
        forget=plan.forgotten,
        booted=plan.booted,
        prepared=_prepared(step),
        healthy_nodes=plan.witnesses,
        allow_job_loss=step.settings.slurm_allow_job_loss,
    )
    result = None
    with _left_to_the_last_host(step):
        result = step.change(controller.converge, parameters)
        (step.task.store / "slurm files changed").put(True)
    return result


def _proof(step: Step) -> shared_state.Proof:
    plan, token = step.plan, step.task.store / "shared state token"
    with token.locked():
        token.put(token.get() or os.urandom(8).hex())
    heads = [*plan.heads.values(), *(plan.node_names[host] for host in plan.heads)]
    return shared_state.Proof(directory=plan.slurm.state_directory, token=token.get(), heads=heads)


def _awaits_proof(step: Step) -> bool:
    """A head that no run has reached is not in Slurm's files yet, and one that is down cannot take part."""
    both_known = len(step.plan.heads) > 1 and not step.plan.acts_through_backup
    return both_known and not (step.task.store / "shared state proven").get()


@step_of("slurm_controller", "offer", once=True)
def write_to_state_directory(step: Step) -> None:
    if _awaits_proof(step):
        step.task.change(shared_state.offer, _proof(step))


@step_of("slurm_controller", "confirm", once=True)
def read_from_state_directory(step: Step) -> None:
    if _awaits_proof(step):
        with contextlib.suppress(Unreachable):  # the controller's step refuses what then cannot be done
            step.task.change(shared_state.confirm, _proof(step))
            (step.task.store / "shared state proven").put(True)


@step_of("slurm_controller", "standby", once=True)
def backup_controller(step: Step) -> None:
    if (step.task.store / "shared state proven").get() and (step.task.store / "slurm files changed").get():
        parameters = standby.Parameters(
            **step.declared(),
            slurm=step.survey.slurm.with_daemon("slurmctld"),
            user=step.plan.slurm.user,
            directories=step.plan.slurm.controller_directories,
            state_directory=step.plan.slurm.state_directory,
        )
        step.change(standby.converge, parameters)
    elif len(step.plan.heads) > 1:
        step.task.warnings.append(f"the backup controller on {step.task.target} was not brought up to date")


def _daemon(step: Step, name: str) -> None:
    parameters = daemon.Parameters(
        **step.declared(),
        daemon=name,
        slurm=step.survey.slurm.with_daemon(name),
        node_name=step.node.name,
        is_head=step.task.host in step.plan.heads,
        programs=step.plan.slurm.job_programs if "compute" in step.survey.kinds else [],
        directories=step.plan.slurm.slurmd_directories if name == "slurmd" else [],
    )
    step.change(daemon.converge, parameters)


@step_of("slurm_compute")
def slurmd(step: Step) -> None:
    _daemon(step, "slurmd")


@step_of("slurm_login")
def login_daemon(step: Step) -> None:
    """Before sackd, a login node runs slurmd and is in no partition."""
    if not step.survey.kinds & {"head", "compute"}:
        name = step.survey.slurm.login_daemon
        _daemon(step if name == "sackd" else Step(step.task, _components.declared()["slurm_compute"]), name)


def _join_parameters(step: Step, survey: Survey, *, is_head: bool) -> join.Parameters:
    plan = step.plan
    included, plugstack = (
        "".join(f"{line}\n" for line in (INCLUDED_HEADING, *lines)) if lines else ""
        for lines in (plan.included, plan.plugstack)
    )
    return join.Parameters(
        location=survey.joined or {},
        included=included,
        plugstack=plugstack,
        prepared=_prepared(step) if is_head else [],
        is_head=is_head,
        leave_shared=plan.alone and not is_head,
        changed=is_head and bool((step.task.store / "to reconfigure").get()),
        leave=step.settings.leave or (plan.alone and not included and not plugstack),
        records=plan.changed_records if is_head and not plan.alone else {},
    )


def _write(step: Step, parameters: join.Parameters) -> None:
    before = len(step.task.changes)
    step.change(join.write, parameters)
    if len(step.task.changes) > before:
        (step.task.store / "to reconfigure").put(True)
        if step.own_survey.application:
            Progress(step.task, step.own_survey.application).mark("changed")


@step_of("slurm_join", "head", once=True)
def write_head_files(step: Step) -> None:
    """First, because other hosts may share its directory."""
    parameters = _join_parameters(step, step.plan.head.survey, is_head=True)
    with contextlib.nullcontext() if step.plan.alone else _left_to_the_last_host(step):
        step.change(join.prepare, parameters)
        _write(step, parameters)


@step_of("slurm_join")
def write_own_files(step: Step) -> None:
    if step.task.host != step.plan.head.host:
        _write(step, _join_parameters(step, step.survey, is_head=False))


@step_of("slurm_join", "apply", once=True)
def reconfigure(step: Step) -> None:
    parameters = _join_parameters(step, step.plan.head.survey, is_head=True)
    (step.task.store / "to reconfigure").put(False)
    step.change(join.apply, parameters)
    (step.task.store / "slurm files changed").put(True)


def change_site_files(step: Step) -> None:
    """On the controller of a cluster without our inventory groups."""
    write_head_files(step)
    reconfigure(step)
