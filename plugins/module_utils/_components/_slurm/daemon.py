"""The daemon that fetches Slurm's files from the controller: slurmd, or sackd on a login node."""

from __future__ import annotations

from pathlib import Path

from ..._shared.errors import Failure
from ..._system import _files
from ..._system._commands import attempt, complaint
from ..._system._host import Component, Host
from . import client
from .install import CONFIGURATION, FETCHED, Installation, install

# With it, a node that booted an image would put the image's settings back at its next boot.
JOINS_AT_BOOT = Path("/etc/gpuops/controller")


class Parameters(Component):
    daemon: str
    slurm: Installation
    node_name: str
    is_head: bool
    programs: list[str]  # that slurm.conf names
    directories: list[str]


def converge(host: Host, parameters: Parameters) -> None:
    unit = f"{parameters['daemon']}.service"
    if not host.check_mode and (missing := _files.missing_programs(parameters["programs"])):
        raise Failure(f"slurm.conf names {missing[0]}, which is not on this node; run site on it without --tags")
    install(host, parameters["slurm"], parameters["directories"])
    host.files(parameters["files"])
    if not parameters["is_head"]:
        # Commands would prefer it to the controller's.
        host.file(CONFIGURATION / "slurm.conf", None)
    host.file(JOINS_AT_BOOT, None)
    if not FETCHED.exists():
        host.owe_restart(unit)
    host.service(unit, lambda: _not_ready(parameters))


def _not_ready(parameters: Parameters) -> str:
    if not FETCHED.exists():
        return "it has not fetched slurm.conf from the controller; can this host reach the head's Slurm port?"
    if parameters["daemon"] == "sackd":
        return client.controller_problem()
    local = attempt("scontrol", "show", "slurmd", timeout=20)
    if local.returncode:
        return complaint(local)
    name = parameters["node_name"]
    node = client.nodes(name).get(name)
    if node and node.invalid:
        raise Failure(f"the controller finds that {name} does not match slurm.conf: {node.reason}")
    return "" if node and node.registered else "it has not registered; can the head reach this node's Slurm port?"
