"""The backup controller, while the first one is in charge. It takes up new files only when it starts."""

from __future__ import annotations

from pathlib import Path

from ..._system import _files, _systemd
from ..._system._commands import run
from ..._system._host import OUR_MARK, Component, Host
from . import client, shared_state
from .install import CONFIGURATION, Installation, install
from .shared_state import UNIT


class Parameters(Component):
    slurm: Installation
    user: str
    directories: list[str]
    state_directory: str


def converge(host: Host, parameters: Parameters) -> None:
    root = shared_state.root_in(Path(parameters["state_directory"]))
    install(host, parameters["slurm"], parameters["directories"], parameters["user"])
    host.files(parameters["files"])
    shared_state.link_to(host, root)
    shared_state.write_drop_in(host, root)
    files = {path.name: path.read_bytes() for path in root.glob("etc/*")}
    stale = ["topology.conf"] * (OUR_MARK in (_files.read(CONFIGURATION / "topology.conf") or b""))
    for name in sorted({*files, *stale}):
        host.file(CONFIGURATION / name, files.get(name), restarts=UNIT)
    host.service(UNIT, lambda: "" if client.controllers_up()[1:] == [True] else "it does not answer scontrol ping")


def stop(host: Host, _: None) -> None:
    """Or it would take charge, with the old release, while the first one is upgraded."""
    host.owe_restart(UNIT)
    if _systemd.state(UNIT).active and host.intend(f"stop {UNIT}"):
        run("systemctl", "stop", UNIT, timeout=_systemd.START_SECONDS)
