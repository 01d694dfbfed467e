"""DCGM, with the one host engine that the hooks and the exporter share."""

from __future__ import annotations

from pathlib import Path

from ..._system._commands import attempt, complaint
from ..._system._host import Component, Host
from ..._system._package_manager import Repository
from ..._system._packages import manager

UNIT = "nvidia-dcgm.service"
ANY_DCGM = ("datacenter-gpu-manager", "datacenter-gpu-manager-4-core")


class Parameters(Component):
    version: str  # how it starts
    version_asked: bool  # replace another version that is installed
    other_repositories: list[Repository]


def installed_version() -> str | None:
    return next((version.rpartition(":")[2] for version in manager.installed_versions(ANY_DCGM).values()), None)


def converge(host: Host, parameters: Parameters) -> None:
    taken = any(Path(entry["path"]).exists() for entry in parameters["files"])
    if parameters["state"] == "absent":
        if taken:
            host.disable(UNIT)
        host.files([{**entry, "restarts": None} for entry in parameters["files"]], present=False)
        host.release_packages(name for name in manager.held() if name.startswith(ANY_DCGM[0]))
        host.give_back(UNIT)
        return
    if not taken:
        host.borrow(UNIT)
    # One that the host came with stays, as its driver does.
    if parameters["version_asked"] or not installed_version():
        versions = dict.fromkeys(parameters["packages"], parameters["version"])
        host.pinned_packages(versions, replace=True, restarts=UNIT, other_repositories=parameters["other_repositories"])
    host.files(parameters["files"])
    host.service(UNIT, _not_answering)


def _not_answering() -> str:
    result = attempt("dcgmi", "discovery", "-l", timeout=30)
    return complaint(result) if result.returncode else ""
