"""Installs Slurm's packages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .._host import Host

USER = "slurm"
# Reserved for Slurm by Debian. The slurm-smd packages make no user, and the id must be the same everywhere.
UID = 64030
APT_SOURCE = Path("/etc/apt/sources.list.d/gpuops-slurm.sources")
CONFIGURATION = Path("/etc/slurm")
FETCHED = Path("/run/slurm/conf/slurm.conf")  # from the controller, on a configless host


def install(host: Host, slurm: Mapping[str, Any], directories: Iterable[str] = (), owner: str = USER) -> None:
    host.system_user(USER, UID)
    for directory in map(Path, directories):
        # One that exists stays as it is: the site may have put a log straight into /var/log.
        if not directory.is_dir():
            host.directory(directory, owner=owner)
    host.file(APT_SOURCE, slurm["apt_source"])
    host.packages(slurm["packages"], slurm["version"])
    # Slurm must be upgraded head first, and the plugins rebuilt; no general upgrade may do it in passing.
    host.hold(slurm["packages"])
