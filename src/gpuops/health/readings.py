"""Judges what NVML says of one GPU."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..findings import FAIL, WARN, Finding, Gpu

RECOVERY_ACTIONS = {
    1: "a reset",
    2: "a reboot",
    3: "its peer-to-peer traffic drained",
    4: "a drain and a reset",
    5: "its IMEX domain recovered",
    6: "a bus reset",
    7: "a reboot",
}
# Bits of the clock event reasons. Hardware slowdown alone is also set for a moment whenever clocks change.
SLOWDOWNS = (
    (0x40, FAIL, "is slowed by the hardware because it is too hot"),
    (0x80, FAIL, "is slowed by the power supply's brake"),
    (0x08, WARN, "is slowed by the hardware"),
    (0x20, WARN, "is thermally throttled"),
)
FABRIC_COMPLETED = 3
# By their place in the fabric's health mask: fields of two bits, in which 1 means true.
FABRIC_HEALTH = {
    0: (FAIL, "has degraded bandwidth on the NVLink fabric"),
    2: (WARN, "is recovering a route of the NVLink fabric"),
    4: (FAIL, "has an unhealthy route on the NVLink fabric"),
    6: (WARN, "is recovering from a timeout on the NVLink fabric"),
}
MISCONFIGURED_SHIFT = 8


def judge(gpu: Gpu, reading: Mapping[str, Any]) -> Iterator[Finding]:
    if action := reading["recovery_action"]:
        yield gpu.finding(FAIL, f"needs {RECOVERY_ACTIONS.get(action, f'recovery action {action}')}")
    yield from _memory(gpu, reading)
    slowdowns = [(severity, text) for bit, severity, text in SLOWDOWNS if (reading["clock_events"] or 0) & bit]
    if slowdowns:
        yield gpu.finding(*slowdowns[0])
    fabric = reading["fabric"]
    if fabric and fabric["state"] != FABRIC_COMPLETED:
        yield gpu.finding(FAIL, "has not joined the NVLink fabric; is Fabric Manager running?")
    elif fabric and fabric["status"]:
        yield gpu.finding(FAIL, f"failed to join the NVLink fabric (NVML error {fabric['status']})")
    elif fabric:
        mask = fabric["health"]
        yield from (gpu.finding(*verdict) for shift, verdict in FABRIC_HEALTH.items() if mask >> shift & 3 == 1)
        if mask >> MISCONFIGURED_SHIFT & 0xF > 1:
            yield gpu.finding(FAIL, "is on an NVLink fabric that is configured wrongly")


def _memory(gpu: Gpu, reading: Mapping[str, Any]) -> Iterator[Finding]:
    ecc, rows = reading["ecc"] or {}, reading["remapped_rows"] or {}
    if ecc.get("uncorrected"):
        yield gpu.finding(FAIL, f"has uncorrected ECC errors ({ecc['uncorrected']})")
    if rows.get("failed"):
        yield gpu.finding(FAIL, "could not remap a memory row, and needs service")
    if rows.get("pending") or reading["retirement_pending"]:
        yield gpu.finding(WARN, "will retire bad memory at its next reset")
