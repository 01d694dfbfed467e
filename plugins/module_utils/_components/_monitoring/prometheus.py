"""Prometheus, or only its target and rule files."""

from __future__ import annotations

import shutil
from pathlib import Path

from ..._system import _files
from ..._system._host import Component, Host
from . import daemon, gate

UNIT = "prometheus.service"
DIRECTORY = Path("/etc/gpuops/prometheus")
DATA, SIZE = Path("/var/lib/prometheus"), DIRECTORY / "size"
MEASURED = "# From the size of the disk. Remove this file and run site to measure it again."


class Parameters(Component):
    port: gate.Port
    server: bool  # false writes the files and runs nothing
    retention_gb: int | None
    configuration: dict[str, str]
    targets: dict[str, str]


def converge(host: Host, parameters: Parameters) -> None:
    contents = {**parameters["configuration"], **parameters["targets"]}
    if parameters["state"] == "absent":
        gate.close_port(host, parameters["port"])
        daemon.remove(host, UNIT, parameters["files"])
        host.remove_tree(DIRECTORY)
    elif not parameters["server"]:
        gate.close_port(host, parameters["port"])
        daemon.remove(host, UNIT, parameters["files"])
        daemon.configure(host, DIRECTORY, contents, check=(), unit="")
    else:
        daemon.refuse_to_take_over(UNIT, "set gpuops_prometheus_url")
        host.packages(parameters["packages"])
        daemon.configure(host, DIRECTORY, contents, ("promtool", "check", "config", "prometheus.yml"), UNIT)
        host.files(parameters["files"])
        _limit_size(host, parameters["retention_gb"])
        daemon.run_or_reload(host, UNIT, gate.behind(parameters["port"]["address"]), "prometheus")
        gate.open_port(host, parameters["port"], "/-/ready")


def _limit_size(host: Host, gigabytes: int | None) -> None:
    """By default, what it has and half of what is free. That is worked out once, since both change by the hour."""
    if not gigabytes and MEASURED in _files.read_text(SIZE):
        return
    used = sum(path.stat().st_size for path in DATA.rglob("*") if path.is_file())
    megabytes = (
        gigabytes << 10 if gigabytes else (used + shutil.disk_usage(DATA if DATA.exists() else "/var").free // 2) >> 20
    )
    note = "" if gigabytes else f"{MEASURED}\n"
    host.file(SIZE, f"{gate.HEADING}{note}RETENTION_SIZE={max(megabytes, 1)}MB\n", restarts=UNIT)
