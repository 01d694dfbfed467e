"""What the stand-in for DCGM's engine reads from the simulated GPUs, by field and in DCGM's units."""

from __future__ import annotations

import re
import time
from collections import Counter
from pathlib import Path
from typing import Any

from . import description, driver, faults, kernel
from .description import Node

XID_WINDOW_US = 300_000_000
# Fields that DCGM has, and that these GPUs leave blank.
BLANK = re.compile(
    r"DCGM_FI_(DEV_((ENC|DEC|MEM_COPY)_UTIL|FAN_SPEED|VIDEO_CLOCK|BAR1_\w+|\w+_VIOLATION|RETIRED_\w+|ECC_\w+|VGPU_\w+"
    r"|XID_ERRORS|COUNT|NVLINK_BANDWIDTH_\w+|CORRECTABLE_REMAPPED_ROWS|POWER_\w+|\w+_MODE|MAX_\w+_CLOCK|\w+_TEMP"
    r"|FB_USED_PERCENT|BRAND|SERIAL|NAME|\w+_VER(SION)?)|PROF_(SM_\w+|PIPE_FP\d+_ACTIVE|NVLINK_RX_BYTES)|\w+_VERSION)"
)


def of_node() -> dict[str, Any]:
    gpus = [gpu for gpu in description.load()["gpus"] if "missing" not in gpu["faults"]]
    return {
        "driver": driver.loaded_version(),
        "gpus": [{**gpu, "xids": _xids(gpu), "fields": _fields(gpu)} for gpu in gpus],
    }


def _xids(gpu: Node) -> dict[str, int]:
    found = re.findall(rf"^\d+,\d+,(\d+),.*Xid \(PCI:{gpu['pci'][:-2]}\): (\d+)", kernel.KMSG.read_text(), re.MULTILINE)
    return Counter(code for at, code in found if int(at) > time.monotonic_ns() // 1000 - XID_WINDOW_US)


def _fields(gpu: Node) -> dict[str, float]:
    living = (
        path for path in (driver.directory(gpu) / "processes").iterdir() if Path("/proc", path.name, "exe").exists()
    )
    used = sum(int(path.read_text().partition(" ")[0] or 0) >> 20 for path in living)
    events = int(driver.get(gpu, "clock_events"))
    busy, hot = used > 1000, bool(events & 0x60)
    pace = busy * (0.6 if hot else 1)
    device = {
        "GPU_UTIL": 97 * busy,
        "FB_USED": used,
        "FB_FREE": 81078 - used,
        "FB_RESERVED": 481,
        "FB_TOTAL": 81559,
        "SM_CLOCK": int(1980 * pace) or 345,
        "MEM_CLOCK": 2619,
        "GPU_TEMP": 88 if hot else 64 if busy else 31,
        "MEMORY_TEMP": 70 if busy else 38,
        "SLOWDOWN_TEMP": 89,
        "POWER_USAGE": 70 + 560 * pace,
        "TOTAL_ENERGY_CONSUMPTION": int((time.time() - int(driver.get(gpu, "powered_since"))) * 70_000),
        "CLOCK_THROTTLE_REASONS": events,
        "CLOCKS_EVENT_REASONS": events,
        "ECC_SBE_VOL_TOTAL": 7,
        "ECC_DBE_VOL_TOTAL": int(driver.get(gpu, "ecc_uncorrected")),
        "ROW_REMAP_FAILURE": int(driver.get(gpu, "remap_failed")),
        **dict.fromkeys(("UNCORRECTABLE_REMAPPED_ROWS", "ROW_REMAP_PENDING", "PCIE_REPLAY_COUNTER"), 0),
        **{f"NVLINK_{kind}_ERROR_COUNT_TOTAL": 0 for kind in ("CRC_FLIT", "CRC_DATA", "REPLAY", "RECOVERY")},
    }
    shares = {"GR_ENGINE_ACTIVE": 0.96, "PIPE_TENSOR_ACTIVE": 0.52, "DRAM_ACTIVE": 0.31}
    rates = {"PCIE_TX_BYTES": 2e9, "PCIE_RX_BYTES": 3e9, "NVLINK_TX_BYTES": 9e10}
    fields = {f"DCGM_FI_DEV_{name}": value for name, value in device.items()}
    fields.update({f"DCGM_FI_PROF_{name}": value * pace for name, value in {**shares, **rates}.items()})
    return {name: float("nan") if faults.off_the_bus(gpu) else value for name, value in fields.items()}
