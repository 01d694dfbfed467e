"""The kernel module import-helper."""

from __future__ import annotations

from pathlib import Path

from ..._shared.errors import Failure
from ..._system import _files, _kernel, _sources
from ..._system._commands import attempt, complaint
from ..._system._host import Component, Host
from ..._system._package_manager import Repository
from ..._system._packages import manager

MODULE, PACKAGE = "import-helper", "dmabuf-import-helper"
DEVICE = Path("/dev/dmabuf_import_helper")
VERSION = "1.1"
SOURCE_FILE = manager.source_file("tcpxo")


class Parameters(Component):
    node_name: str
    release: str
    plugin_image: str
    rxdm_image: str
    units: dict[str, str]  # by engine
    profile: str
    rxdm: str
    ready_seconds: int
    boot_seconds: int
    idle_seconds: int
    repository: Repository  # of the kernel module
    other_repositories: list[Repository]


def converge(host: Host, parameters: Parameters) -> None:
    host.file(SOURCE_FILE, None)  # of a run that was killed
    known = not attempt("modprobe", "--dry-run", MODULE).returncode
    if parameters["sources"] or not known:
        host.packages(_kernel.own_build_packages())
    if parameters["sources"]:
        _sources.install_packages(host, parameters["sources"])
    elif not known and host.intend(f"install {PACKAGE}"):
        _install(host, parameters)
    if not DEVICE.exists() and host.intend(f"load {MODULE}"):
        result = attempt("modprobe", MODULE)
        if result.returncode:
            raise Failure(
                f"{MODULE} does not load: {complaint(result)}\nSee `dkms status`. From Linux 6.17 on its source needs "
                "a patch; name a patched package in gpuops_tcpxo_helper_packages."
            )


def _install(host: Host, parameters: Parameters) -> None:
    """The repository is unsigned, so the host lists it only for as long as this takes."""
    try:
        transport = manager.transport_for(parameters["repository"]["url"])
        if transport and not manager.installed_versions([transport]):
            host.pinned_packages({transport: ""}, other_repositories=parameters["other_repositories"])
        _files.replace(SOURCE_FILE, manager.source_text("tcpxo", parameters["repository"]).encode())
        if problem := manager.refresh(SOURCE_FILE):
            raise Failure(problem)
        manager.install(manager.pinned({PACKAGE: VERSION}), again=True)
    except Failure as failure:
        raise Failure(f"{failure}\nOr name the package {PACKAGE} in gpuops_tcpxo_helper_packages.") from failure
    finally:
        SOURCE_FILE.unlink(missing_ok=True)
    host.hold([PACKAGE])


def release(host: Host) -> None:
    host.release_packages(filter(None, [PACKAGE, manager.transport_for("ar+")]))
