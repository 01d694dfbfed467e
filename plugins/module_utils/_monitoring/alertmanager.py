"""Alertmanager."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._host import Host
from . import daemon

UNIT = "prometheus-alertmanager.service"
DIRECTORY = Path("/etc/gpuops/alertmanager")
FILE = "alertmanager.yml"


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    if parameters["state"] == "absent":
        daemon.remove(host, UNIT, parameters["files"])
        host.remove_tree(DIRECTORY)
        return
    daemon.refuse_the_sites(UNIT, "set gpuops_alertmanager_state=absent")
    host.packages(parameters["packages"])
    host.system_user(parameters["user"])
    private = {"mode": 0o400, "owner": parameters["user"], "secret": True}
    daemon.configure(
        host, DIRECTORY, {FILE: parameters["configuration"]}, ("amtool", "check-config", FILE), UNIT, **private
    )
    host.files(parameters["files"])
    daemon.run_or_reload(host, UNIT, parameters["address"], "alertmanager")
