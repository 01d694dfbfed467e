"""Judges what NVML says of one GPU."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..findings import FAIL, REBOOT, RESET, RESET_ALL, SERVICE, WAIT, WARN, Finding, Gpu

RECOVERY_ACTIONS = {
    1: ("a reset", RESET),
    2: ("a reboot", REBOOT),
    3: ("its peer-to-peer traffic drained", RESET_ALL),
    4: ("a drain and a reset", RESET),
    5: ("its IMEX domain recovered", WAIT),
    6: ("a bus reset", RESET),
    7: ("a reboot", REBOOT),
}
# Bits of the clock event reasons. Hardware slowdown alone is also set for a moment whenever clocks change.
SLOWDOWNS = (
    (0x40, FAIL, "is slowed by the hardware because it is too hot", WAIT),
    (0x80, FAIL, "is slowed by the power supply's brake", WAIT),
    (0x08, WARN, "is slowed by the hardware", None),
    (0x20, WARN, "is thermally throttled", None),
)
FABRIC_COMPLETED = 3
# By their place in the fabric's health mask: fields of two bits, in which 1 means true.
FABRIC_HEALTH = {
    0: (FAIL, "has degraded bandwidth on the NVLink fabric", RESET_ALL),
    2: (WARN, "is recovering a route of the NVLink fabric", None),
    4: (FAIL, "has an unhealthy route on the NVLink fabric", RESET_ALL),
    6: (WARN, "is recovering from a timeout on the NVLink fabric", None),
}
MISCONFIGURED_SHIFT = 8


def judge(gpu: Gpu, reading: Mapping[str, Any], *, in_rack: bool = False) -> Iterator[Finding]:
    """`in_rack` says that its NVSwitches, and their manager, are outside the node."""
    if action := reading["recovery_action"]:
        need, remedy = RECOVERY_ACTIONS.get(action, (f"recovery action {action}", RESET))
        yield gpu.finding(FAIL, f"needs {need}", remedy)
    yield from _memory(gpu, reading)
    slowdowns = [slowdown for slowdown in SLOWDOWNS if (reading["clock_events"] or 0) & slowdown[0]]
    if slowdowns:
        yield gpu.finding(*slowdowns[0][1:])
    fabric = reading["fabric"]
    if fabric and fabric["state"] != FABRIC_COMPLETED:
        advice = "look at the rack's NVLink switches" if in_rack else "is Fabric Manager running?"
        yield gpu.finding(FAIL, f"has not joined the NVLink fabric; {advice}", WAIT)
    elif fabric and fabric["status"]:
        yield gpu.finding(FAIL, f"failed to join the NVLink fabric (NVML error {fabric['status']})", RESET_ALL)
    elif fabric:
        mask = fabric["health"]
        yield from (gpu.finding(*verdict) for shift, verdict in FABRIC_HEALTH.items() if mask >> shift & 3 == 1)
        if mask >> MISCONFIGURED_SHIFT & 0xF > 1:
            yield gpu.finding(FAIL, "is on an NVLink fabric that is configured wrongly", WAIT)


def domain(readings: Iterable[Mapping[str, Any]], recorded: str) -> Iterator[Finding]:
    fabrics = (reading["fabric"] for reading in readings if reading["fabric"])
    cliques = {its["clique"] for its in fabrics if its["state"] == FABRIC_COMPLETED and not its["status"]}
    if len(cliques) > 1:
        yield Finding(FAIL, "its GPUs are in different partitions of the NVLink fabric", remedy=WAIT)
    elif cliques - {recorded.replace("-", "")}:
        yield Finding(WARN, "it is in another NVLink domain than the recorded one; run site")


def _memory(gpu: Gpu, reading: Mapping[str, Any]) -> Iterator[Finding]:
    ecc, rows = reading["ecc"] or {}, reading["remapped_rows"] or {}
    if ecc.get("uncorrected"):
        yield gpu.finding(FAIL, f"has uncorrected ECC errors ({ecc['uncorrected']})", RESET)
    if rows.get("failed"):
        yield gpu.finding(FAIL, "could not remap a memory row, and needs service", SERVICE)
    if rows.get("pending") or reading["retirement_pending"]:
        yield gpu.finding(WARN, "will retire bad memory at its next reset")
