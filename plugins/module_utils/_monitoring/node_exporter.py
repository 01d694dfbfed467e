"""The node exporter, which also serves the metrics that gpuops leaves in its text file directory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._host import Host
from . import daemon

UNIT = "prometheus-node-exporter.service"


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    if parameters["state"] == "absent":
        daemon.remove(host, UNIT, parameters["files"])
        return
    host.packages(parameters["packages"])
    host.system_user(parameters["user"])
    host.files(parameters["files"])
    host.service(UNIT, daemon.page_problem(parameters["address"], "/metrics"))
