"""A component that is no more than what its component.yml declares: packages, files, units and perhaps an exporter."""

from __future__ import annotations

import json
from pathlib import Path

from .._shared.errors import Failure
from .._system import _files, _kernel, _sources, _systemd
from .._system._host import Component, Host, marked_json
from ._monitoring import gate

FORMAT = 1


class Extras(Component, total=False):
    user: str  # a system user to create
    unless: list[str]  # globs that show that the site has software of its own, which the packages would disturb
    outputs: list[str]  # files that the units write
    device: str  # the device file of a kernel module that the sources build
    device_unit: str  # and the unit that makes it
    exporter: gate.Port


class Parameters(Extras):
    name: str
    units: list[str]


def converge(host: Host, parameters: Parameters) -> None:
    note = Path(f"/etc/gpuops/{parameters['name']}.json")
    if parameters["state"] == "absent":
        _remove(host, parameters, note)
        return
    if not any(next(Path("/").glob(pattern.lstrip("/")), None) for pattern in parameters.get("unless", ())):
        host.packages(parameters["packages"])
    if parameters["sources"]:
        host.packages(_kernel.own_build_packages() if "device" in parameters else [])
        if names := _sources.install_packages(host, parameters["sources"]):
            host.file(note, marked_json(FORMAT, packages=sorted(names)))
    if "user" in parameters:
        host.system_user(parameters["user"])
    host.files(parameters["files"])
    for unit in parameters["units"]:
        host.service(unit)
    if "device" in parameters and not Path(parameters["device"]).exists():
        _make_device(host, Path(parameters["device"]), parameters["device_unit"])
    if "exporter" in parameters:
        gate.open_port(host, parameters["exporter"], "/metrics")


def _remove(host: Host, parameters: Parameters, note: Path) -> None:
    if "exporter" in parameters:
        gate.close_port(host, parameters["exporter"])
    for unit in parameters["units"]:
        host.disable(unit)
    host.files([{"path": entry["path"]} for entry in parameters["files"]], present=False)
    for path in parameters.get("outputs", ()):
        host.file(Path(path), None, save_original=False)
    host.release_packages(json.loads(_files.read(note) or "{}").get("packages", []))
    host.file(note, None)


def _make_device(host: Host, device: Path, unit: str) -> None:
    """The package has enabled the unit, which may be made from a SysV script."""
    if host.intend(f"start {unit}"):
        _systemd.restart(unit)
        if not device.exists():
            raise Failure(f"{unit} made no {device}; see `dkms status`")
