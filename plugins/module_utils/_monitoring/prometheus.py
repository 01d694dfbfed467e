"""Prometheus, or only its target and rule files."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._host import Host
from . import daemon

UNIT = "prometheus.service"
DIRECTORY = Path("/etc/gpuops/prometheus")


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    contents = {**parameters["configuration"], **parameters["targets"]}
    if parameters["state"] == "absent":
        daemon.remove(host, UNIT, parameters["files"])
        host.remove_tree(DIRECTORY)
    elif not parameters["server"]:
        daemon.remove(host, UNIT, parameters["files"])
        daemon.configure(host, DIRECTORY, contents, check=(), unit="")
    else:
        daemon.refuse_the_sites(UNIT, "set gpuops_prometheus_url")
        host.packages(parameters["packages"])
        daemon.configure(host, DIRECTORY, contents, ("promtool", "check", "config", "prometheus.yml"), UNIT)
        host.files(parameters["files"])
        daemon.run_or_reload(host, UNIT, parameters["address"], "prometheus")
