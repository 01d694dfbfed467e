"""A stand-in for what the kernel and NVIDIA's driver show of the hardware: sysfs, procfs and device files."""

from __future__ import annotations

import os
import shutil
import stat
from pathlib import Path

from .description import Node

PCI = Path("/sys/bus/pci/devices")
PROC_DRIVER = Path("/proc/driver")
MOUNTS = (PCI, PROC_DRIVER)
NVIDIA_MAJOR = 195


def show(node: Node) -> None:
    for address in node["nvswitches"]:
        _show_pci_device(address, "0x068000", "0x22a3")
    for gpu in node["gpus"]:
        if "missing" in gpu["faults"]:
            _hide_gpu(gpu)
        else:
            _show_gpu(gpu)


def _write(directory: Path, files: dict[str, str]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text + "\n")


def _show_pci_device(address: str, device_class: str, device_id: str, *, answers: bool = True) -> None:
    cpus = Path("/sys/devices/system/cpu/online").read_text().strip()
    _write(PCI / address, {"vendor": "0x10de", "device": device_id, "class": device_class, "local_cpulist": cpus})
    # A device that fell off the bus stays listed; only its configuration space gives it away.
    (PCI / address / "config").write_bytes(b"\xde\x10".ljust(64, b"\0") if answers else b"\xff" * 64)


def _show_gpu(gpu: Node) -> None:
    on_bus = "lost" not in gpu["faults"]
    _show_pci_device(gpu["pci"], "0x030200", "0x2330", answers=on_bus)
    information = {
        "Model": gpu["model"] if on_bus else "Unknown",
        "IRQ": "16",
        "GPU UUID": gpu["uuid"] if on_bus else "GPU-????????-????-????-????-????????????",
        "Video BIOS": "96.00.74.00.01" if on_bus else "??.??.??.??.??",
        "Bus Type": "PCIe",
        "Bus Location": gpu["pci"],
        "Device Minor": gpu["minor"],
        "GPU Excluded": "No",
    }
    text = "\n".join(f"{key}: \t {value}" for key, value in information.items())
    _write(PROC_DRIVER / "nvidia/gpus" / gpu["pci"], {"information": text})
    device = Path(f"/dev/nvidia{gpu['minor']}")
    if not device.exists():
        os.mknod(device, stat.S_IFCHR, os.makedev(NVIDIA_MAJOR, gpu["minor"]))
        device.chmod(0o666)


def _hide_gpu(gpu: Node) -> None:
    shutil.rmtree(PCI / gpu["pci"], ignore_errors=True)
    shutil.rmtree(PROC_DRIVER / "nvidia/gpus" / gpu["pci"], ignore_errors=True)
    Path(f"/dev/nvidia{gpu['minor']}").unlink(missing_ok=True)
