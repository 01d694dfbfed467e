"""Moves one host's Slurm packages to another release. Jobs go on, under the slurmstepd that they have."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .. import _apt, _systemd
from .._accounting import daemon as accounting
from .._commands import run
from .._host import Host
from . import client
from . import release as releases
from .controller import UNIT as CONTROLLER
from .install import APT_SOURCE
from .plugstack import PYXIS_CONF

NODE_UNITS = ("slurmd.service", "sackd.service")


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    version = parameters["slurm"]["version"]
    installed = _apt.installed_versions(parameters["slurm"]["packages"])
    units = [unit for unit in (accounting.UNIT, CONTROLLER, *NODE_UNITS) if _systemd.state(unit).enabled]
    host.file(APT_SOURCE, parameters["slurm"]["apt_source"])
    if not all(its.startswith(version) for its in installed.values()):
        # While all still runs, so that a wrong version or mirror stops nothing.
        if not host.check_mode:
            _apt.fetch(_apt.pinned(dict.fromkeys(installed, version)))
        for unit in units:
            host.owe_restart(unit)
        if any(releases.of(its) != releases.of(version) for its in installed.values()):
            host.file(PYXIS_CONF, None)  # until site has installed a pyxis for the new release
        # An old daemon must not load new plugins. The controller goes first, since it writes to slurmdbd.
        if host.intend(f"stop {', '.join(reversed(units))}"):
            for unit in reversed(units):
                run("systemctl", "stop", unit, timeout=600)
        host.pinned_packages(dict.fromkeys(installed, version), replace=True)
    for unit in units:
        if unit == accounting.UNIT:
            accounting.start(host)
        else:
            host.service(unit, client.controller_silent)
