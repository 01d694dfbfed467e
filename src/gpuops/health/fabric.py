"""InfiniBand and RoCE ports. sysfs does not say which are in use, so only recorded or named ones are judged."""

from __future__ import annotations

import fnmatch
import re
import time
from collections.abc import Iterator
from pathlib import Path

from .. import files, pci
from ..findings import FAIL, WAIT, WARN, Finding
from ..settings import Settings
from .memory import Memory

DEVICES = Path("/sys/class/infiniband")
FLAPS, FLAP_SECONDS = 3, 3600


def expected_ports(settings: Settings) -> dict[str, float]:
    """By name, such as mlx5_0:1, with the rate in Gb/s at which each was recorded."""
    recorded = {port["name"]: port["rate"] for port in settings.ports}
    if not settings.fabric_ports:
        return recorded
    known = sorted({*recorded, *(f"{path.parts[-3]}:{path.name}" for path in DEVICES.glob("*/ports/*"))})
    patterns = (name if ":" in name else f"{name}:1" for name in settings.fabric_ports)
    return {name: recorded.get(name, 0) for pattern in patterns for name in fnmatch.filter(known, pattern) or [pattern]}


def adapters(settings: Settings) -> set[str]:
    """The PCI addresses of those that have an expected port."""
    return {(DEVICES / name.partition(":")[0] / "device").resolve().name for name in expected_ports(settings)}


def is_active(name: str) -> bool:
    device, _, number = name.partition(":")
    return files.value(DEVICES / device / "ports" / number / "state").endswith(": ACTIVE")


def judge(settings: Settings, memory: Memory) -> Iterator[Finding]:
    for name, recorded_rate in expected_ports(settings).items():
        device, _, number = name.partition(":")
        port = DEVICES / device / "ports" / number
        state, physical = (files.value(port / file).partition(": ")[2] for file in ("state", "phys_state"))
        rate = re.match(r"[\d.]+", files.value(port / "rate"))
        flaps = _flaps(memory, name, files.value(port / "counters/link_downed"))
        if not state:
            yield Finding(FAIL, f"port {name} is missing", remedy=WAIT)
        elif state != "ACTIVE":
            yield Finding(FAIL, f"port {name} is {state} ({physical})", remedy=WAIT)
        elif rate and float(rate[0]) < recorded_rate:
            yield Finding(FAIL, f"port {name} runs at {rate[0]} Gb/s, not {recorded_rate:g}", remedy=WAIT)
        elif flaps:
            text = f"port {name} went down {flaps} times within an hour"
            yield Finding(FAIL, text, remedy=WAIT) if flaps >= FLAPS else Finding(WARN, text)
        if narrow := pci.narrow_link(DEVICES / device / "device"):
            yield Finding(WARN, f"{device} {narrow}")


def _flaps(memory: Memory, name: str, counter: str) -> int:
    """Only increases count, since the counter can be old, reset or unreadable."""
    if not counter.isdecimal():
        return 0
    before = memory.link_downs.get(name, {"counter": int(counter), "times": []})
    times = [moment for moment in before["times"] if moment > time.time() - FLAP_SECONDS]
    times += [time.time()] * min(int(counter) - before["counter"], 100)
    memory.link_downs[name] = {"counter": int(counter), "times": times[-100:]}
    return len(times)
