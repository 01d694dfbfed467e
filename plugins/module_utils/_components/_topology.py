"""The programs with which a node finds its switches, and IMEX for nodes that share an NVLink domain."""

from __future__ import annotations

from pathlib import Path
from typing import TypedDict

from .._shared import placement
from .._system import _files, _systemd
from .._system._commands import attempt, wait_for
from .._system._hardware import Hardware
from .._system._host import OUR_MARK, Component, Host
from ._nvidia import facts as nvidia
from ._slurm.install import CONFIGURATION

NOWHERE = placement.Placement(leaves={}, clique=None, lacks=None)
LLDPD, IMEX = "lldpd.service", "nvidia-imex.service"
LLDP_SECONDS = 35  # a switch announces itself every 30


class Tools(Component):
    lacks: str | None
    lldp_packages: list[str]
    for_image: bool


class Imex(TypedDict):
    package: str
    version: str


def discover(hardware: Hardware, found: nvidia.Facts) -> placement.Placement:
    own_switches = bool(found["nvswitches"] or found["nvswitch_bridges"])
    place = placement.discover((gpu["pci"] for gpu in hardware["gpus"]), has_own_nvswitches=own_switches)
    # A virtual machine hears no real switch.
    if place["lacks"] == placement.LLDP and not attempt("systemd-detect-virt", "--quiet").returncode:
        place["lacks"] = None
    return place


def site_has_its_own() -> bool:
    found = (_files.read(CONFIGURATION / name) for name in ("topology.conf", "topology.yaml"))
    return any(text and OUR_MARK not in text for text in found)


def converge(host: Host, parameters: Tools) -> None:
    if parameters["state"] == "absent":
        if any(Path(entry["path"]).exists() for entry in parameters["files"]):
            host.disable(LLDPD)
        host.files(parameters["files"], present=False)
        return
    if parameters["lacks"] == placement.INFINIBAND or parameters["for_image"]:
        host.packages(parameters["packages"])
        if not host.check_mode and not parameters["for_image"]:
            attempt("modprobe", "ib_umad")  # a virtual function has none. At boot, rdma-core loads it
    if parameters["lacks"] == placement.LLDP:
        host.files(parameters["files"])
        host.packages(parameters["lldp_packages"])
        if not parameters["for_image"]:
            host.service(LLDPD)
            wait_for(lambda: "" if host.check_mode or _hears_a_switch() else "not yet", LLDP_SECONDS)


def _hears_a_switch() -> bool:
    return "chassis" in attempt("lldpctl", "-f", "keyvalue").stdout


def install_imex(host: Host, parameters: Imex) -> None:
    """The prolog gives it its peers, and starts it."""
    if not _systemd.exists(IMEX):
        host.pinned_packages({parameters["package"]: parameters["version"]})
