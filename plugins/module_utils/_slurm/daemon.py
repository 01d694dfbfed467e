"""The daemon that fetches Slurm's files from the controller: slurmd, or sackd on a login node."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import _files
from .._commands import attempt, complaint
from .._errors import Failure
from .._host import Host
from . import client
from .install import CONFIGURATION, FETCHED, install

# With it, a node that booted an image would put the image's settings back at its next boot.
JOINS_AT_BOOT = Path("/etc/gpuops/controller")


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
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


def _not_ready(parameters: Mapping[str, Any]) -> str:
    if not FETCHED.exists():
        return "it has not fetched slurm.conf from the controller; can this host reach the head's Slurm port?"
    if parameters["daemon"] == "sackd":
        return client.controller_silent()
    local = attempt("scontrol", "show", "slurmd", timeout=20)
    if local.returncode:
        return complaint(local)
    name = parameters["node_name"]
    node = client.nodes(name).get(name)
    if node and node.invalid:
        raise Failure(f"the controller finds that {name} does not match slurm.conf: {node.reason}")
    return "" if node and node.registered else "it has not registered; can the head reach this node's Slurm port?"
