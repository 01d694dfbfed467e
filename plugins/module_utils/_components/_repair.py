"""The watcher and the idle test on compute nodes, and the service on the head that keeps their incidents."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._system import _systemd
from .._system._host import Component, Host, marked_json

SETTINGS, SCRIPT = Path("/etc/gpuops/repair.json"), Path("/etc/gpuops/repair-script")
METRICS = Path("/var/lib/prometheus/node-exporter/gpuops-repair.prom")
IDLE_TEST = "gpuops-idle-test.service"
FORMAT = 1


class Parameters(Component):
    units: list[str]
    settings: dict[str, Any]
    script: str | None


def converge(host: Host, parameters: Parameters) -> None:
    present = parameters["state"] == "present"
    for unit in () if present else (*parameters["units"], IDLE_TEST):
        if unit != IDLE_TEST or _systemd.state(unit).active:
            host.disable(unit)
    host.files(parameters["files"], present=present)
    host.file(SCRIPT, parameters["script"] if present else None, mode=0o700, secret=True, save_original=False)
    host.file(SETTINGS, marked_json(FORMAT, **parameters["settings"]) if present else None)
    if present:
        for unit in parameters["units"]:
            host.service(unit)
    else:
        host.file(METRICS, None, save_original=False)
