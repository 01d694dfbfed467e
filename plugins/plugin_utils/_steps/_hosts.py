"""The steps that every host of a cluster needs: names, time, munge, shared directories, users, and images."""

from __future__ import annotations

import json

from ...module_utils._components import _common, _image, _munge, _time_sync
from ...module_utils._components._people import nfs, pam, sssd, users
from ...module_utils._shared.errors import Failure
from .._software import _directory
from .._software._survey import Survey
from ._step import Result, Step, step_of

DAEMONS = {"head": "slurmctld", "compute": "slurmd"}


@step_of("common")
def common(step: Step) -> None:
    parameters = _common.Parameters(
        **step.declared(),
        units=step.component.units,
        host_table=step.plan.host_table,
        own_names=[step.survey.facts["hostname"], step.node.name],
        boot_files=step.files(step.component.options["boot_files"]),
    )
    step.change(_common.converge, parameters)


@step_of("common", "head", once=True)
def names_on_head(step: Step) -> None:
    head = step.plan.head
    if head.host and head.host not in step.task.all_play_hosts:
        parameters = _common.Parameters(
            state=head.survey.settings.common_state,
            packages=[],
            files=[],
            sources=[],
            units=[],
            host_table=step.plan.host_table,
            own_names=head.own_names,
            boot_files=[],
        )
        step.change(_common.converge, parameters)


@step_of("time_sync")
def time_sync(step: Step) -> None:
    parameters = _time_sync.Parameters(
        **step.declared(),
        unit=step.os["unit"],
        take_over=bool(step.settings.time_servers),
        wait=step.task.host in step.plan.skewed,
    )
    step.change(_time_sync.converge, parameters)


@step_of("munge", "head", once=True)
def munge_on_head(step: Step) -> None:
    packages = step.plan.head.survey.system.packages("munge")
    step.change(_munge.converge, _munge.Parameters(packages=packages, key=None, credential=None))


@step_of("munge", "key")
def munge_key(step: Step) -> Result:
    """The task registers it, so that the key is never on the Ansible machine's disk."""
    return step.task.read(_munge.share, None)


@step_of("munge")
def munge(step: Step) -> None:
    if step.task.host != step.plan.head.host:
        key, credential = step.options["key"] or None, step.options["credential"] or None
        parameters = _munge.Parameters(packages=step.os["packages"], key=key, credential=credential)
        step.change(_munge.converge, parameters, key, credential)


def _export(step: Step, unmounted: list[str]) -> None:
    shares = [share for share in step.plan.shares.all if share["server"] == step.task.target]
    if not unmounted or any(share["state"] == "absent" for share in shares):
        packages = step.plan.head.survey.system.of_role("nfs")["server_packages"]
        server = nfs.Server(packages=packages, shares=[*shares], clients=step.plan.shares.clients, unmounted=unmounted)
        step.change(nfs.export_shares, server)


@step_of("nfs", "export", once=True)
def export(step: Step) -> None:
    _export(step, [])


@step_of("nfs")
def mount(step: Step) -> None:
    if shares := step.plan.shares.all:
        remote = (share for share in shares if share["server"] != step.task.host)
        mounts = [{**share, "unit": step.template("mount.j2", share=share)} for share in remote]
        step.change(nfs.mount_shares, nfs.Client(packages=step.os["packages"], mounts=[*mounts]))
        (step.task.store / "unmounted" / step.task.host).put(True)


@step_of("nfs", "unexport")
def unexport(step: Step) -> None:
    unmounted = (step.task.store / "unmounted").names()
    _export(step, [*sorted(unmounted), *step.task.groups.get("slurm_booted", []), step.task.target])


@step_of("users", "file_servers")
def users_on_file_servers(step: Step) -> None:
    if step.settings.users and step.task.host in step.plan.shares.servers:
        step.change(users.converge, step.settings.users)


@step_of("users")
def users_on_other_hosts(step: Step) -> None:
    if step.settings.users and step.task.host not in step.plan.shares.servers:
        step.change(users.converge, step.settings.users)


@step_of("sssd")
def directory(step: Step) -> None:
    settings = step.settings.replace({"sssd_bind_password": step.settings_with_secrets().sssd_bind_password})
    password = settings.sssd_bind_password
    if step.wanted and bool(password) != bool(settings.sssd_bind_dn):
        raise Failure("gpuops_sssd_bind_dn and gpuops_sssd_bind_password go together; set both or neither")
    served = [
        its["path"] for its in step.plan.shares.all if (its["server"], its["state"]) == (step.task.host, "present")
    ]
    words = [*(f"--group={group}" for group in settings.sssd_login_groups), *(f"--under={path}" for path in served)]
    arguments = " ".join(json.dumps(word, ensure_ascii=False) for word in words)
    parameters = sssd.Parameters(
        **step.declared(),
        directory=sssd.Directory(
            urls=settings.sssd_urls,
            search_base=settings.sssd_search_base or "",
            authority=_directory.authority(settings) if step.wanted else None,
            bind_dn=settings.sssd_bind_dn,
            password=password,
        ),
        configuration=step.template("sssd.conf.j2", domain=_directory.domain(settings)),
        login_groups=settings.sssd_login_groups,
        server_files=step.files(step.component.options["server_files"], arguments=arguments),
        serves_homes=bool(served) and step.survey.wanted["runtime"],
    )
    step.change(sssd.converge, parameters, password)


@step_of("pam_adopt")
def pam_adopt(step: Step) -> None:
    present = step.wanted and not step.survey.kinds & {"head", "login"}
    if present or "pam_adopt" in step.survey.facts["components"]:
        parameters = pam.Parameters(
            state="present" if present else "absent",
            slurm=step.survey.slurm.installation("pam"),
            rules=step.template("rules.j2"),
            session=step.os["session"],
            include=step.os["include"],
            admins=step.settings.pam_admins,
            logins=list(filter(None, [step.task.login_user])),
        )
        step.change(pam.converge, parameters)


@step_of("image")
def image(step: Step) -> None:
    survey, daemons = step.survey, {**DAEMONS, "login": step.survey.slurm.login_daemon}
    declared = step.declared()
    declared["packages"] = [*_packages_ahead_of_boot(survey), *declared["packages"]]
    installations = [survey.slurm.with_daemon(daemon) for kind, daemon in daemons.items() if kind in survey.kinds]
    units = [*step.component.units, survey.system.of_role("node_exporter")["unit"]]
    step.change(_image.converge, _image.Parameters(**declared, installations=installations, units=units))


def _packages_ahead_of_boot(survey: Survey) -> list[str]:
    roles = ["common", "munge", *(role for role in ("pyxis", "node_exporter") if survey.wanted[role])]
    roles += ["container_engine"] * ("compute" in survey.kinds and survey.wanted["container_engine"])
    return [package for role in roles for package in survey.system.packages(role)]
