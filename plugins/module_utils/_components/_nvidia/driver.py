"""The NVIDIA driver. One that works is left alone, unless another version is asked for."""

from __future__ import annotations

import os
import re
from typing import Any

from ..._shared.errors import Failure
from ..._system import _kernel
from ..._system._commands import attempt, complaint
from ..._system._host import Component, Host
from ..._system._packages import manager
from .._slurm import maintenance
from . import daemons, facts, kernel

PURPOSE = "NVIDIA driver"
DRIVER_PACKAGES = re.compile(r"nvidia|^libnv|^libcuda|^cuda-drivers")


class Parameters(Component):
    version: str  # empty keeps the driver that is there
    fabric_manager: str | None
    subnet_manager_packages: list[str]
    node_name: str


def converge(host: Host, parameters: Parameters) -> dict[str, Any]:
    if parameters["state"] == "absent":
        host.files([*parameters["files"], *({"path": str(path)} for path in daemons.FILES)], present=False)
        host.release_packages(filter(_is_held_by_us, manager.held()))
        return {}
    node, version = parameters["node_name"], parameters["version"]
    # The pin stays when no version is asked for any more, and so tells our driver from a provider's.
    host.files(parameters["files"] if version else [])
    ours = bool(version) or any(os.path.exists(entry["path"]) for entry in parameters["files"])
    if version and (facts.library_version() != version or _missing(parameters)):
        _install(host, parameters)
        if host.check_mode:
            return {}
    library = facts.library_version() or facts.loaded_version()
    _hold(host, library)
    if not facts.loaded_version() and host.intend("load the NVIDIA driver"):
        _load(library)
    if (loaded := facts.loaded_version()) != library and not (host.check_mode and not loaded):
        return _reboot_due(host, node, loaded, library)
    daemons.run_persistence_daemon(host, ours=ours)
    if package := parameters["fabric_manager"]:
        daemons.run_fabric_manager(host, package, parameters["subnet_manager_packages"], str(library), ours=ours)
    maintenance.resume(host, node, PURPOSE)
    return {}


def _missing(parameters: Parameters) -> bool:
    """Only of a driver that we installed; a provider's has other packages."""
    present = manager.installed_versions(parameters["packages"])
    return parameters["packages"][0] in present and len(present) < len(parameters["packages"])


def _install(host: Host, parameters: Parameters) -> None:
    wanted = dict.fromkeys(parameters["packages"], parameters["version"])
    tools = _kernel.own_build_packages()
    old = _driver_packages(facts.library_version())
    if not host.check_mode and not manager.offers_all(wanted):
        manager.refresh()
    # The old driver's packages are held, and those are changed only if they are named.
    wanted.update(dict.fromkeys(manager.offered(old, parameters["version"]), parameters["version"]))
    if not host.check_mode:
        # First, so that a missing version or mirror drains nothing.
        manager.install([*tools, *manager.pinned(wanted)], replace=True, download_only=True)
    # A job's next process would find new libraries on the old driver.
    if facts.loaded_version() not in (None, parameters["version"]):
        maintenance.drain(host, parameters["node_name"], PURPOSE)
        if not host.check_mode and (jobs := maintenance.jobs(parameters["node_name"])):
            raise Failure(f"the driver was not changed, because {jobs}. The node is drained; run site when it is idle.")
    host.packages(tools)
    host.release_packages(old)
    host.pinned_packages(wanted, replace=True)
    if not host.check_mode and (found := facts.library_version()) != parameters["version"]:
        raise Failure(
            f"the packages of driver {parameters['version']} are installed, but libnvidia-ml is {found or 'missing'}. "
            "Remove the other driver, with its own uninstaller if it came from a .run file, and run site again."
        )


def _driver_packages(version: str | None) -> list[str]:
    installed = manager.installed_versions([]).items() if version else ()
    return [name for name, its in installed if DRIVER_PACKAGES.search(name) and str(version) in its]


def _is_held_by_us(name: str) -> bool:
    return bool(kernel.PACKAGES.fullmatch(name) or (DRIVER_PACKAGES.search(name) and "container" not in name))


def _hold(host: Host, version: str | None) -> None:
    host.hold([*_driver_packages(version), *filter(kernel.PACKAGES.fullmatch, manager.installed_versions([]))])


def _load(version: str | None) -> None:
    """If nouveau has the GPUs this fails, and a reboot is the cure. For these two it is not."""
    why = complaint(attempt("modprobe", "nvidia", timeout=120))
    if "not found" in why:
        raise Failure(f"driver {version} has no module for the kernel {os.uname().release}; see `dkms status`")
    if "Key was rejected" in why:
        raise Failure(f"Secure Boot refuses driver {version}; enrol DKMS's key with mokutil")


def _reboot_due(host: Host, node: str, loaded: str | None, library: str | None) -> dict[str, Any]:
    maintenance.drain(host, node, PURPOSE)
    now = f"the loaded driver is {loaded}" if loaded else "its module cannot be loaded yet"
    return {"reboot_due": f"the NVIDIA libraries are {library}, but {now}", "busy": maintenance.jobs(node)}
