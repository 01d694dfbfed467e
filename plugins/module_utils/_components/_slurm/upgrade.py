"""Moves one host's Slurm packages to another release. Jobs go on, under the slurmstepd that they have."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from ..._system import _sources, _systemd
from ..._system._commands import attempt, run
from ..._system._host import Host
from ..._system._packages import manager
from .._accounting import daemon as accounting
from . import client, pyxis
from . import release as releases
from .controller import UNIT as CONTROLLER
from .install import SOURCE_FILE, Installation, list_repository

NODE_UNITS = ("slurmd.service", "sackd.service")


# Unlike a drain, it leaves the nodes' states alone. Unlike a partition that is down, it outlives a restart.
RESERVATION = "gpuops-upgrade"


class Parameters(TypedDict):
    slurm: Installation
    sources: list[Mapping[str, Any]]  # of the new pyxis


def prepare(host: Host, parameters: Parameters) -> None:
    """On every host while all still runs, so that a wrong version, mirror or pyxis stops nothing."""
    version, installed = parameters["slurm"]["version"], manager.installed_versions(parameters["slurm"]["packages"])
    pyxis.check_sources(parameters["sources"], releases.of(version))
    with host.undone_on_failure(SOURCE_FILE):
        list_repository(host, parameters["slurm"])
        if not host.check_mode:
            manager.install(manager.pinned(dict.fromkeys(installed, version)), replace=True, download_only=True)


def _is_paused() -> bool:
    return not attempt("scontrol", "show", "reservation", RESERVATION).returncode


def pause(host: Host, _: Parameters) -> None:
    # After an interrupted upgrade the controller may be down, and the reservation is then in its saved state.
    if not client.controller_problem() and not _is_paused() and host.intend("stop starting jobs"):
        settings = ("Nodes=ALL", "Users=root", "StartTime=now", "Duration=UNLIMITED", "Flags=IGNORE_JOBS,MAINT")
        run("scontrol", "create", "reservation", f"ReservationName={RESERVATION}", *settings)


def resume(host: Host, _: Parameters) -> None:
    if _is_paused() and host.intend("start jobs again"):
        run("scontrol", "delete", f"ReservationName={RESERVATION}")


def replace(host: Host, parameters: Parameters) -> None:
    version, installed = parameters["slurm"]["version"], manager.installed_versions(parameters["slurm"]["packages"])
    units = [unit for unit in (accounting.UNIT, CONTROLLER, *NODE_UNITS) if _systemd.state(unit).enabled]
    if not host.check_mode:
        for source in parameters["sources"]:
            _sources.require_sent(source)
    if not all(its.startswith(version) for its in installed.values()):
        for unit in units:
            host.owe_restart(unit)
        # An old daemon must not load new plugins. The controller goes first, since it writes to slurmdbd.
        if host.intend(f"stop {', '.join(reversed(units))}"):
            for unit in reversed(units):
                run("systemctl", "stop", unit, timeout=600)
        host.pinned_packages(dict.fromkeys(installed, version), replace=True)
    # Before slurmd starts: it would refuse the old pyxis, and without any it would run container jobs on the host.
    if parameters["sources"]:
        pyxis.install(host, parameters["sources"], releases.of(version))
    for unit in units:
        if unit == accounting.UNIT:
            accounting.start(host)
        else:
            host.service(unit, client.controller_problem)
