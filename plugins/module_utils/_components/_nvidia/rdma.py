"""GPUDirect RDMA, by DMA-BUF or else by the peermem module. A provider's OFED is left alone."""

from __future__ import annotations

import os
import re
import shutil
import struct
from pathlib import Path
from typing import Any

from ..._shared.errors import Failure
from ..._system import _files
from ..._system._commands import SYSTEM_PATH, attempt, complaint
from ..._system._host import Component, Host
from . import facts

PEERMEM = (Path("/sys/module/nvidia_peermem"), Path("/sys/kernel/mm/memory_peers/nv_mem"))
FIRST_KERNEL_WITH_DMA_BUF = (5, 12)
EXTENDED_CAPABILITIES, ACS, SOURCE_VALIDATION = 0x100, 0x000D, 0x1


def converge(host: Host, parameters: Component) -> dict[str, Any]:
    if parameters["state"] == "absent":
        host.files(parameters["files"], present=False)
        return {}
    if not shutil.which("ofed_info", path=SYSTEM_PATH):
        host.packages(parameters["packages"])
    # In check mode the driver may be yet to come, and ours is the open one.
    version = _files.read_text(facts.PROC / "version") or "Open Kernel Module"
    dma_buf = has_dma_buf(version, os.uname().release)
    if not dma_buf and not any(path.exists() for path in PEERMEM) and host.intend("load nvidia_peermem"):
        result = attempt("modprobe", "nvidia_peermem")
        if result.returncode:
            raise Failure(
                f"GPUDirect RDMA cannot work: the driver is not the open one, and nvidia_peermem does not load "
                f"({complaint(result)}). Set gpuops_driver_version to get the open driver, install NVIDIA's OFED, "
                "or do without by gpuops_rdma_state=absent."
            )
    host.files(parameters["files"], present=not dma_buf)
    # Virtual machines need ACS.
    if attempt("systemd-detect-virt", "--vm", "--quiet").returncode == 1 and (bridges := bridges_with_acs()):
        host.warnings.append(
            f"{os.uname().nodename}: PCIe ACS is on at {', '.join(bridges[:4])}, which sends GPUDirect traffic "
            "through the CPU, or hangs it; turn ACS off in the firmware"
        )
    return {"way": "DMA-BUF" if dma_buf else "peermem"}


def has_dma_buf(driver_version: str, kernel: str) -> bool:
    recent = tuple(map(int, re.findall(r"\d+", kernel)[:2])) >= FIRST_KERNEL_WITH_DMA_BUF
    return recent and "Open Kernel Module" in driver_version


def bridges_with_acs(devices: Path = Path("/sys/bus/pci/devices")) -> list[str]:
    bridges = (path for path in sorted(devices.iterdir()) if _files.read_text(path / "class").startswith("0x0604"))
    return [path.name for path in bridges if _validates_sources(_files.read(path / "config") or b"")]


def _validates_sources(config: bytes) -> bool:
    offset, seen = EXTENDED_CAPABILITIES, set()
    while EXTENDED_CAPABILITIES <= offset <= len(config) - 8 and offset not in seen:
        seen.add(offset)
        kind, version_and_next, _, control = struct.unpack_from("<4H", config, offset)
        if kind == ACS:
            return bool(control & SOURCE_VALIDATION)
        offset = version_and_next >> 4
    return False
