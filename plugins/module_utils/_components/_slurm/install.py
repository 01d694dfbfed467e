"""Installs Slurm's packages."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from ..._system._host import Host
from ..._system._package_manager import Repository
from ..._system._packages import manager

USER = "slurm"
# Reserved for Slurm by Debian. The slurm-smd packages make no user, and the id must be the same everywhere.
UID = 64030
SOURCE_FILE = manager.source_file("slurm", holds_key=True)
CONFIGURATION = Path("/etc/slurm")
FETCHED = Path("/run/slurm/conf/slurm.conf")  # from the controller, on a configless host


class Installation(TypedDict):
    packages: list[str]
    version: str  # how it starts
    repository: Repository | None


def list_repository(host: Host, slurm: Installation) -> None:
    host.file(SOURCE_FILE, manager.source_text("slurm", slurm["repository"]) if slurm["repository"] else None)


def install(host: Host, slurm: Installation, directories: Iterable[str] = (), owner: str = USER) -> None:
    host.system_user(USER, UID)
    for directory in map(Path, directories):
        # One that exists stays as it is: the site may have put a log straight into /var/log.
        if not directory.is_dir():
            host.directory(directory, owner=owner)
    list_repository(host, slurm)
    host.packages(slurm["packages"], slurm["version"])
    # Slurm must be upgraded head first, and the plugins rebuilt; no general upgrade may do it in passing.
    host.hold(slurm["packages"])
