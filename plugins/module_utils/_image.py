"""Installs software into an image, and makes sure that nothing secret or running comes with it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _munge, _systemd
from ._commands import run
from ._errors import Failure
from ._host import Host
from ._slurm.install import install


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    running = [unit for unit in parameters["units"] if _systemd.state(unit).active]
    if running:
        raise Failure(
            f"{', '.join(running)} is running, so this host may be part of a cluster, and the image playbook "
            "would delete its munge key. Use site here, or stop these units if this really is an image."
        )
    # A node that is only stopped for the moment is no image either.
    if any(Path(f"/etc/systemd/system/{unit}.d/gpuops.conf").exists() for unit in parameters["units"]):
        raise Failure("site has made this host part of a cluster; build the image from a fresh host")
    host.packages(parameters["packages"])
    for slurm in parameters["installations"]:
        install(host, slurm)
    # The package made a key, and enabled daemons that have no configuration yet.
    host.file(_munge.KEY, None, secret=True, save_original=False)
    for unit in parameters["units"]:
        if _systemd.enabled_on_disk(unit) and host.intend(f"disable {unit}"):
            run("systemctl", "disable", unit)
    host.files(parameters["files"])
    for unit in parameters["boot_units"]:
        if not _systemd.enabled_on_disk(unit) and host.intend(f"enable {unit}"):
            run("systemctl", "enable", unit)
