"""Installs software into an image, and makes sure that nothing secret or running comes with it."""

from __future__ import annotations

from pathlib import Path

from .._shared.errors import Failure
from .._system import _systemd
from .._system._commands import run
from .._system._host import Component, Host
from . import _munge
from ._slurm.install import Installation, install

JOIN_UNIT = "gpuops-join.path"


class Parameters(Component):
    installations: list[Installation]
    units: list[str]  # which must neither run nor be enabled


def converge(host: Host, parameters: Parameters) -> None:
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
    if not _systemd.enabled_on_disk(JOIN_UNIT) and host.intend(f"enable {JOIN_UNIT}"):
        run("systemctl", "enable", JOIN_UNIT)
