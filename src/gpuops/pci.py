"""NVIDIA's devices on the PCI bus, which sysfs shows whether or not the driver works."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from . import files

DEVICES = Path("/sys/bus/pci/devices")
NVIDIA = "0x10de"
GPU_CLASSES = ("0x0300", "0x0302")
NVSWITCH_CLASS = "0x0680"


class Bus(NamedTuple):
    gpus: dict[str, bool]  # in PCI order; whether each still answers
    nvswitches: list[str]


def address(text: str) -> str:
    """sysfs's form of what NVML, the kernel log or lspci print."""
    *domain, bus, rest = text.split(":")
    device, _, function = rest.partition(".")
    return f"{int(domain[0], 16) if domain else 0:04x}:{int(bus, 16):02x}:{int(device, 16):02x}.{function or 0}"


def read() -> Bus:
    gpus, nvswitches = {}, []
    for device in sorted(DEVICES.glob("*"), key=lambda path: (len(path.name), path.name)):
        if files.value(device / "vendor") != NVIDIA or (device / "physfn").exists():
            continue
        kind = files.value(device / "class")
        if kind.startswith(NVSWITCH_CLASS):
            nvswitches.append(device.name)
        if kind.startswith(GPU_CLASSES):
            gpus[device.name] = _answers(device)
    return Bus(gpus, nvswitches)


def _answers(device: Path) -> bool:
    """One that fell off the bus stays listed; only its configuration space gives it away."""
    try:
        with (device / "config").open("rb", buffering=0) as config:
            return config.read(4) != b"\xff" * 4
    except OSError:
        return True


def narrow_link(device: Path) -> str:
    """In words, if the link has fewer lanes than it could. Speed is not judged, since an idle GPU lowers it."""
    return narrow(*(files.value(device / f"{kind}_link_width") for kind in ("current", "max")))


def narrow(now: str, most: str) -> str:
    fewer = now.isdecimal() and most.isdecimal() and 0 < int(now) < int(most) <= 32
    return f"has a PCIe link of x{now}, not x{most}" if fewer else ""


def nearby_cpus(pci: str) -> str:
    cpus = files.value(DEVICES / pci / "local_cpulist")
    return cpus if re.fullmatch(r"[\d,-]+", cpus) else ""
