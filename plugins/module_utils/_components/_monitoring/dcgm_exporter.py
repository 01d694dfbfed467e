"""NVIDIA's exporter, from a container or a package, under one unit of ours."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TypedDict

from ..._shared.errors import Failure
from ..._system._host import Host
from ..._system._package_manager import Repository
from .. import _containers
from . import daemon, gate

UNIT = "dcgm-exporter.service"
UNIT_FILE = Path("/etc/systemd/system", UNIT)
# It would take the port, and start a second engine.
VENDORS_UNIT = "nvidia-dcgm-exporter.service"
DIRECTORY = Path("/etc/gpuops/dcgm-exporter")
ITS_METRIC = Path("/var/lib/prometheus/node-exporter/gpuops-dcgm-exporter.prom")


class Parameters(TypedDict):
    state: str
    port: gate.Port
    gpus: int  # that it must list
    image: str | None  # without one, the package is used
    versions: dict[str, str]
    other_repositories: list[Repository]
    units: dict[str, str]  # for docker, podman and package
    counters: dict[str, str]  # by file name
    places: dict[str, str]  # the file and line of each field


def converge(host: Host, parameters: Parameters) -> None:
    if parameters["state"] == "absent":
        if DIRECTORY.exists():
            gate.close_port(host, parameters["port"])
            host.disable(UNIT)
            host.files([{"path": str(UNIT_FILE)}], present=False)
            host.file(ITS_METRIC, None, save_original=False)
            host.release_packages(parameters["versions"])
            host.remove_tree(DIRECTORY)
        for unit in (UNIT, VENDORS_UNIT):
            host.give_back(unit)
        return
    for unit in () if DIRECTORY.exists() else (UNIT, VENDORS_UNIT):
        host.borrow(unit)
    if parameters["image"]:
        _containers.pull(host, parameters["image"])
    else:
        host.pinned_packages(parameters["versions"], restarts=UNIT, other_repositories=parameters["other_repositories"])
    host.disable(VENDORS_UNIT)
    files = {DIRECTORY / name: text for name, text in parameters["counters"].items()}
    units = parameters["units"]
    files[UNIT_FILE] = _containers.unit_for_this_host(units) if parameters["image"] else units["package"]
    problem = daemon.page_problem(
        gate.behind(parameters["port"]["address"]), "/metrics", lambda text: flaw(text, parameters["gpus"])
    )
    try:
        with host.undone_on_failure(*files, restart=UNIT, problem=problem):
            for path, text in files.items():
                host.file(path, text, restarts=UNIT)
            host.service(UNIT, problem)
    except Failure as failure:
        unknown = re.search(r"could not find DCGM field.*?\b(DCGM_\w+)", str(failure), re.IGNORECASE)
        if unknown and unknown[1] in parameters["places"]:
            raise Failure(
                f"{parameters['places'][unknown[1]]}: this exporter knows no {unknown[1]}\n{failure}"
            ) from failure
        raise
    gate.open_port(host, parameters["port"], "/metrics")


def flaw(metrics: str, gpus: int) -> str:
    """Its /health says 200 whatever the GPUs do."""
    for name, value in re.findall(r"^(DCGM_\w+)\{.*\} (.*)$", metrics, re.MULTILINE | re.IGNORECASE):
        try:
            float(value)
        except ValueError:
            raise Failure(f"{name} is no number, so Prometheus would drop every metric; make it a label") from None
    listed = len(set(re.findall(r'[{,]UUID="([^"]+)"', metrics)))
    return "" if listed >= gpus else f"/metrics lists {listed} of {gpus} GPUs"
