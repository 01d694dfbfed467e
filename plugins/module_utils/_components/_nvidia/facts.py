"""What a host has of NVIDIA's hardware and driver, read without starting the driver."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TypedDict

from ..._system import _files, _hardware
from .. import _containers
from . import dcgm

PROC = Path("/proc/driver/nvidia")


class Facts(TypedDict):
    gpus_on_bus: int
    device_ids: list[str]
    nvswitches: int
    nvswitch_bridges: int
    loaded: str | None  # this and the next three are versions
    library: str | None
    toolkit: str | None
    dcgm: str | None
    mig: bool
    slurm_can_detect: bool


def _library_directories() -> list[Path]:
    return [Path(f"/usr/lib/{os.uname().machine}-linux-gnu"), Path("/usr/lib"), Path("/usr/lib64")]


def _version_in(text: str) -> str | None:
    match = re.search(r"(?<![\d.])\d{3}\.\d+(?:\.\d+)?(?![\d.])", text)
    return match[0] if match else None


def loaded_version() -> str | None:
    return _version_in(_files.read_text(PROC / "version").partition("\n")[0])


def library_version() -> str | None:
    """The library's real name ends in the version of the driver that it belongs to."""
    paths = (directory / "libnvidia-ml.so.1" for directory in _library_directories())
    return next((_version_in(path.resolve().name.partition(".so.")[2]) for path in paths if path.exists()), None)


def read() -> Facts:
    plugins = (path for directory in _library_directories() for path in directory.glob("slurm*/gpu_nvml.so"))
    gpus = _hardware.nvidia_devices(_hardware.GPU_CLASSES)
    return {
        "gpus_on_bus": len(gpus),
        "device_ids": sorted({_files.value(gpu / "device") for gpu in gpus} - {""}),
        "nvswitch_bridges": len(_hardware.nvswitch_bridges()) if gpus else 0,
        "toolkit": _containers.toolkit_version() if gpus else None,
        "nvswitches": len(_hardware.nvidia_devices(_hardware.NVSWITCH_CLASSES)),
        "loaded": loaded_version(),
        "library": library_version(),
        "dcgm": dcgm.installed_version(),
        "mig": any(PROC.glob("capabilities/gpu*/mig/gi*")),
        # Most releases of Slurm open only the name without a number, which a runtime-only driver lacks.
        "slurm_can_detect": any(plugins)
        and any((path / "libnvidia-ml.so").exists() for path in _library_directories()),
    }
