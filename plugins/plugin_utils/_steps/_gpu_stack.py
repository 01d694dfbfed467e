"""The steps of NVIDIA's software, and of containers."""

from __future__ import annotations

from ...module_utils._components import _containers, _enroot, _topology
from ...module_utils._components._nvidia import dcgm, driver, rdma
from ...module_utils._components._slurm import pyxis
from ...module_utils._system import _repository
from . import _templates
from ._step import Result, Step, step_of


@step_of("nvidia_repository")
def repository(step: Step) -> None:
    parameters = _repository.Parameters(state=step.state, vendor="NVIDIA", repository=step.survey.nvidia.repository)
    step.change(_repository.converge, parameters)


@step_of("nvidia_driver")
def nvidia_driver(step: Step) -> Result:
    planned, declared = step.survey.nvidia.driver, step.declared()
    declared["packages"] = planned.packages
    parameters = driver.Parameters(
        **declared,
        version=planned.to_install or "",
        fabric_manager=planned.fabric_manager,
        subnet_manager_packages=planned.subnet_manager_packages,
        node_name=step.node.name,
    )
    return step.change(driver.converge, parameters)


@step_of("rdma")
def gpudirect_rdma(step: Step) -> Result:
    return step.change(rdma.converge, step.declared()) if step.survey.facts["ports"] else None


@step_of("topology")
def fabric_tools(step: Step) -> None:
    lacks = step.survey.facts["placement"]["lacks"]
    if lacks or step.plan.image or not step.wanted:
        parameters = _topology.Tools(
            **step.declared(), lacks=lacks, lldp_packages=step.os["lldp_packages"], for_image=step.plan.image
        )
        step.change(_topology.converge, parameters)


@step_of("imex")
def imex(step: Step) -> None:
    nvidia = step.survey.nvidia
    in_use = step.plan.image or "SwitchType=switch/nvidia_imex" in step.plan.files.slurm_conf
    if step.wanted and in_use and step.survey.facts["placement"]["clique"]:
        step.change(_topology.install_imex, _topology.Imex(package=nvidia.driver.imex, version=nvidia.in_use["driver"]))


@step_of("dcgm")
def host_engine(step: Step) -> None:
    nvidia, declared = step.survey.nvidia, step.declared()
    declared["packages"] = nvidia.dcgm_packages
    parameters = dcgm.Parameters(
        **declared,
        version=nvidia.dcgm_version,
        version_asked=step.settings.dcgm_version is not None,
        other_repositories=nvidia.other_repositories,
    )
    step.change(dcgm.converge, parameters)


@step_of("container_engine")
def container_engine(step: Step) -> None:
    # An image holds no secret. Another role that needs the engine leaves the stored credentials as they are.
    registries = [] if step.plan.image else step.settings_with_secrets().registries
    parameters = _containers.Parameters(
        **step.declared(),
        version=step.survey.nvidia.toolkit_version,
        version_asked=step.settings.container_toolkit_version is not None,
        other_repositories=step.survey.nvidia.other_repositories,
        tell_docker=step.settings.manage_slurm,
        registries=None if step.is_prerequisite and not registries else [*registries],
    )
    step.change(_containers.converge_engine, parameters, *(entry["password"] for entry in registries))


@step_of("container_service", surveyed=False)
def container_service(step: Step) -> None:
    given = step.options
    name, image = str(given["name"]), str(given["image"])
    options, command, wrapper = (list(given[key]) for key in ("options", "command", "wrapper"))
    units = _templates.container_units(name, image, options, command, wrapper, gpus=given["gpus"])
    step.task.change(
        _containers.converge_service, _containers.Service(state=given["state"], name=name, image=image, units=units)
    )


@step_of("enroot")
def enroot(step: Step) -> None:
    """Also on nodes without GPUs, since a job that names an image must not run outside it."""
    runs_jobs = "compute" in step.survey.kinds
    # Pyxis's package depends on enroot's, so the head and the login nodes need that as well.
    if runs_jobs or step.survey.wanted["pyxis"] or not step.wanted:
        parameters = _enroot.Parameters(
            **step.declared(),
            root=step.settings.enroot_root,
            runs_jobs=runs_jobs,
            imports=step.settings.enroot_imports,
            apparmor_profile=step.file("apparmor.profile"),
        )
        step.change(_enroot.converge, parameters)


@step_of("pyxis")
def spank_pyxis(step: Step) -> None:
    step.change(pyxis.converge, pyxis.Parameters(**step.declared(), slurm_version=step.survey.slurm.version))
