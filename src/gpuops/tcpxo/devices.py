"""The helper device, the aperture devices and the NICs."""

from __future__ import annotations

import fcntl
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .. import files, locks, pci, programs
from ..text import some
from .setup import Setup

HELPER = Path("/dev/dmabuf_import_helper")
APERTURES = Path("/dev/aperture_devices")
APERTURE_IDS = ("0x1ae0", "0x0084")
RESOURCES = ("resource0_wc", "resource2_wc", "resource4")  # those that the plugin opens
NICS = Path("/sys/class/net")
CONTROL_BUS = "0000:00:"
SIOCGIFADDR = 0x8915


def nics() -> dict[str, str]:
    """Names by PCI address, in that order. They are looked up each time, since a reboot can change them."""
    slots = ((re.search(r"PCI_SLOT_NAME=(\S+)", files.value(nic / "device/uevent")), nic) for nic in NICS.glob("*"))
    return dict(sorted((slot[1], nic.name) for slot, nic in slots if slot))


def control_nic(names: dict[str, str]) -> str | None:
    return next((address for address in names if address.startswith(CONTROL_BUS)), None)


def nic_variables(setup: Setup) -> dict[str, str]:
    names = nics()
    control = names.get(control_nic(names) or "", "")
    return {
        "NCCL_FASTRAK_IFNAME": ",".join(names[address] for address in setup.data_nics if address in names),
        "NCCL_FASTRAK_CTRL_DEV": control,
        "NCCL_SOCKET_IFNAME": control,
    }


def problems(setup: Setup) -> Iterator[str]:
    if not HELPER.exists():
        yield f"{HELPER} is missing; run modprobe import-helper, or site"
    yield from _nic_problems(setup)
    yield from _aperture_problems(len(setup.data_nics))


def _nic_problems(setup: Setup) -> Iterator[str]:
    names = nics()
    control = control_nic(names)
    if not control:
        yield "there is no control NIC on PCI bus 00"
    if missing := [address for address in setup.data_nics if address not in names]:
        found = len(setup.data_nics) - len(missing)
        yield f"{found} of {len(setup.data_nics)} data NICs are there; none is at {some(missing)}"
    for address, name in names.items():
        if address == control or address in setup.data_nics:
            which = f"{'control' if address == control else 'data'} NIC {name} ({address})"
            if files.value(NICS / name / "operstate") in ("down", "lowerlayerdown"):
                yield f"{which} is down"
            elif not _has_address(name):
                yield f"{which} has no IP address"


def _has_address(name: str) -> bool:
    import socket

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        try:
            fcntl.ioctl(handle, SIOCGIFADDR, name.encode().ljust(40, b"\0"))
        except OSError:
            return False
    return True


def _apertures() -> list[Path]:
    devices = sorted(pci.DEVICES.glob("*"))
    googles = (device for device in devices if files.value(device / "vendor") == APERTURE_IDS[0])
    return [device for device in googles if files.value(device / "device") == APERTURE_IDS[1]]


def _mounted(device: Path) -> bool:
    return (APERTURES / device.name).exists() and (APERTURES / device.name).samefile(device)


def _open_to_jobs(resource: Path) -> bool:
    return resource.exists() and resource.stat().st_mode & 0o666 == 0o666


def _aperture_problems(expected: int) -> Iterator[str]:
    devices = _apertures()
    if len(devices) < expected:
        yield f"{len(devices)} of {expected} aperture devices are on the PCI bus"
    for device in devices:
        if not _mounted(device):
            yield f"aperture device {device.name} is not mounted in {APERTURES}; run site"
        elif closed := [name for name in RESOURCES if not _open_to_jobs(device / name)]:
            yield f"jobs cannot open {closed[0]} of aperture device {device.name}; run site"


def unprepared_apertures() -> list[Path]:
    return [
        device
        for device in _apertures()
        if not _mounted(device) or not all(map(_open_to_jobs, device.glob("resource*")))
    ]


def mount_apertures() -> None:
    with locks.held(locks.APERTURES):
        for device in unprepared_apertures():
            target = APERTURES / device.name
            if not _mounted(device):
                if os.path.ismount(target):  # of a device that has gone and come back
                    programs.run("umount", "--lazy", str(target), seconds=30)
                target.mkdir(parents=True, exist_ok=True)
                programs.run("mount", "--bind", str(device), str(target), seconds=30)
            for resource in device.glob("resource*"):
                resource.chmod(0o666)
