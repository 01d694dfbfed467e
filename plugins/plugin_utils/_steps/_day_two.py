"""The steps of the playbooks that act on a running cluster, and of the playbook mirror."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...module_utils._components import _backup, _rollout
from ...module_utils._components._burn_in import run as burn_in
from ...module_utils._components._slurm import maintenance, standby, survivors, upgrade, verify
from ...module_utils._shared.errors import Failure
from ...module_utils._system._host import Host
from .._model import _settings
from .._model._inventory import BOOTED, COMPUTE, HEAD, LOGIN, MONITORING, head_of
from .._model._paths import COLLECTION
from .._software import _mirror, _wheels
from ._progress import Progress
from ._step import Result, Step, step_of

# They say how an update is rolled out, and not what it is.
ROLLOUT_SETTINGS = (
    "rolling_batch",
    "rolling_max_failures",
    "rolling_wait_seconds",
    "rolling_health_seconds",
    "lock_seconds",
    "lock_break",
)
# A task waits no longer for jobs, and is then repeated, which renews the run's lease.
WAIT_SECONDS = 60


def _compute_nodes(step: Step) -> list[str]:
    return sorted(set(step.task.play_hosts) & set(step.task.groups[COMPUTE]) & step.plan.records.keys())


def _verify(step: Step, most: int | None) -> Result:
    plan, head = step.plan, step.plan.head.survey
    hosts = _compute_nodes(step) + ([] if step.task.limited else step.task.groups.get(BOOTED, []))
    parameters = verify.Parameters(
        hosts=hosts[:most],
        probe=step.file("probe.py"),
        node_names=plan.node_names,
        records=plan.records,
        losses=plan.losses,
        miscabled=plan.miscabled,
        files=asdict(plan.files),
        tcpxo_plugins=plan.tcpxo_plugins,
        user=head.settings.verify_user,
        timeout=head.settings.verify_timeout,
        host_defaults=head.wanted["common"],
    )
    return step.task.read(verify.verify, parameters)


@step_of("verify", "head", once=True)
def verify_every_node(step: Step) -> Result:
    return _verify(step, None)


@step_of("verify")
def verify_login_node(step: Step) -> Result:
    return _verify(step, 1) if "login" in step.survey.kinds and step.task.host != step.plan.head.host else None


@step_of("burn_in", once=True)
def test_nodes(step: Step) -> Result:
    settings, records = step.settings, step.plan.records
    parameters = burn_in.Parameters(
        nodes={
            step.plan.node_names[host]: {
                "gpus": len(gpus),
                "model": gpus[0]["model"],
                "leaf": step.plan.leaf_of.get(host, ""),
            }
            for host in _compute_nodes(step)
            if (gpus := records[host]["gpus"])
        },
        user=settings.verify_user,
        diag_level=settings.burn_in_diag_level,
        nccl_test=settings.burn_in_nccl_test,
        srun_options=settings.burn_in_srun_options,
        size=settings.burn_in_size,
        node_floor=settings.burn_in_node_floor,
        pair_floor=settings.burn_in_pair_floor,
        tolerance_percent=settings.burn_in_tolerance_percent,
        wait=settings.burn_in_wait_seconds,
        resume=settings.burn_in_resume,
    )
    return step.task.change(burn_in.converge, parameters, kind="waits")


@step_of("preflight", "only_ours")
def refuse_joined_cluster(step: Step) -> None:
    if step.plan.joined:
        raise Failure("This needs a Slurm that site has set up, and gpuops_manage_slurm is false.")


def _cluster(step: Step) -> _backup.Parameters:
    return _backup.Parameters(
        cluster=step.settings.cluster_name,
        slurm_version=step.survey.slurm.version,
        state_directory=step.plan.slurm.state_directory,
        lacks_database=step.survey.wanted["accounting"] and step.plan.acts_through_backup,
    )


@step_of("backup")
def backup(step: Step) -> Result:
    refuse_joined_cluster(step)
    groups = step.task.groups
    others = (host for host in (*groups.get(LOGIN, []), *groups[COMPUTE]) if host != step.task.host)
    directory = step.settings.backup_directory or os.path.expanduser("~/.local/state/gpuops/backups")
    return {
        **step.change(_backup.create, _cluster(step)),
        "directory": directory,
        "keeper": next(others, step.task.host),
    }


@step_of("restore", "source")
def locate_backup(step: Step) -> Result:
    refuse_joined_cluster(step)
    if not (source := step.settings.restore_from):
        raise Failure("Name the backup with -e gpuops_restore_from=FILE.")
    host, _, path = source.partition(":")
    if host in step.task.groups["all"]:
        return {"host": host, "path": path}
    return {"host": "", "path": os.path.join(os.environ.get("PWD", "."), os.path.expanduser(source))}


@step_of("restore")
def restore(step: Step) -> Result:
    parameters = _backup.Restore(
        **_cluster(step),
        archive=step.options["archive"],
        accounting=step.survey.wanted["accounting"],
        overwrite=step.settings.restore_overwrite,
        has_two_heads=len(step.task.groups[HEAD]) > 1,
    )
    return step.change(_backup.restore, parameters)


@step_of("restore", "survey", surveyed=False)
def look_for_jobs(step: Step) -> None:
    (step.task.store / "survivors" / step.task.host).put(step.task.read(survivors.survey, None))


@step_of("restore", "note", surveyed=False)
def note_jobs(step: Step) -> None:
    task, found, own = step.task, step.task.store / "survivors", step.task.store.survey(step.task.host)
    head, noted = head_of(task.groups), task.store / "restored"
    # Under the strategy free, the head must hear from every node, and no node may go on before the head has its key.
    if own and own.application and not task.in_step:
        ready = (lambda: found.names() >= set(task.batch)) if task.host == head else noted.get
        Progress(task, own.application).wait(ready)
    if task.host == head:
        task.change(_backup.note_surveys, [(found / host).get() for host in sorted(found.names())])
        noted.put(True)


def _set_nodes(step: Step, names: list[str], state: str, reason: str, wait: int = 0) -> dict[str, Any]:
    parameters = {"name": names, "state": state, "reason": reason, "wait": min(wait, WAIT_SECONDS)}
    return step.task.change(maintenance.converge, {**parameters, "force": False, "missing_ok": True}, kind="waits")


@step_of("remove_nodes")
def drain_leaving_nodes(step: Step) -> Result:
    refuse_joined_cluster(step)
    leaving, groups, names = step.settings.remove_nodes, step.task.groups, step.plan.node_names
    others = {host for group in (HEAD, LOGIN, MONITORING) for host in groups.get(group, [])}
    wrong = [host for host in leaving if host in others or host not in groups[COMPUTE]]
    if wrong or not leaving:
        raise Failure(
            "Name the nodes with -e gpuops_remove_nodes=NAME,NAME, while they are still in slurm_compute, and in no "
            "other group of ours." + (f" That is not so for {', '.join(wrong)}." if wrong else "")
        )
    known = [names[host] for host in leaving if host in names]
    return _set_nodes(step, known, "drained", "being removed", step.settings.remove_wait_seconds)


def _update_name(step: Step) -> str:
    """By all that goes into the update."""
    paths = (path for part in ("plugins", "roles", "src") for path in sorted((COLLECTION / part).rglob("*")))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.is_file() and path.suffix != ".pyc"))
    settings = {name: value for name, value in vars(step.settings).items() if name not in ROLLOUT_SETTINGS}
    digest.update(json.dumps(settings, sort_keys=True).encode())
    return digest.hexdigest()[:16]


@step_of("rolling_update", "due")
def update_is_due(step: Step) -> Result:
    return {"due": step.survey.facts["rolled"] != _update_name(step)}


@step_of("rolling_update", "drain")
def drain(step: Step) -> Result:
    return _set_nodes(step, [step.node.name], "drained", "rolling update", step.settings.rolling_wait_seconds)


@step_of("rolling_update", "resume")
def resume(step: Step) -> None:
    _set_nodes(step, [step.node.name], "resumed", "rolling update")


@step_of("rolling_update", "upgrade")
def upgrade_packages(step: Step) -> None:
    if step.settings.rolling_upgrade:
        step.change(_rollout.converge, _rollout.Parameters(upgrade=True))


@step_of("rolling_update", "note")
def note_update(step: Step) -> None:
    step.change(_rollout.converge, _rollout.Parameters(finished=_update_name(step)))


@step_of("rolling_update", "forget")
def forget_update(step: Step) -> None:
    step.change(_rollout.converge, _rollout.Parameters(forget=True))


def _upgrade(step: Step) -> upgrade.Parameters:
    slurm = step.survey.slurm
    sources = step.sources("pyxis_packages") if step.survey.wanted["pyxis"] else []
    return upgrade.Parameters(slurm=slurm.installation(*slurm.packages), sources=sources)


@step_of("upgrade_slurm", "scope")
def refuse_partial_upgrade(step: Step) -> None:
    refuse_joined_cluster(step)
    if step.plan.node_names.keys() - {*step.task.play_hosts, *step.task.groups.get(BOOTED, [])}:
        raise Failure("An upgrade needs all hosts, without --limit. Repair or remove those that cannot be reached.")


@step_of("upgrade_slurm", "prepare")
def download_slurm(step: Step) -> None:
    step.change(upgrade.prepare, _upgrade(step))


@step_of("upgrade_slurm", "stop_backup")
def stop_backup_controller(step: Step) -> None:
    step.change(standby.stop, None)


@step_of("upgrade_slurm", "pause")
def pause_jobs(step: Step) -> None:
    step.change(upgrade.pause, _upgrade(step))


@step_of("upgrade_slurm", "replace")
def replace_slurm(step: Step) -> None:
    step.change(upgrade.replace, _upgrade(step))


@step_of("upgrade_slurm", "resume")
def resume_jobs(step: Step) -> None:
    step.change(upgrade.resume, _upgrade(step))


@step_of("mirror", surveyed=False)
def mirror(step: Step) -> None:
    """It all happens on the Ansible machine."""
    settings = _settings.checked(step.task.variables.own())
    system = settings.mirror_os, settings.mirror_architecture
    directory = Path(os.environ.get("PWD", "."), os.path.expanduser(settings.mirror_directory))
    local = Host(check_mode=step.task.check_mode)
    try:
        with (step.task.store / "mirror").locked():
            for name, text in _mirror.lists(settings, *system).items():
                local.file(directory / name, text, save_original=False)
            for wheel in _mirror.wheels(*system):
                path = directory / "wheels" / wheel.file
                if not local.check_mode:
                    local.file(path, _wheels.obtain(wheel, None).read_bytes(), save_original=False)
                elif not path.exists():
                    local.intend(f"write {path}")
    except OSError as error:
        raise Failure(f"gpuops_mirror_directory: {error}") from error
    step.task.changes += local.changes
