"""Reads the output of `nvidia-smi -q` into the readings that the live check takes from NVML."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .. import pci
from ..findings import FAIL, INFO, UNKNOWN, WARN, Finding, Gpu
from ..text import plural
from . import readings
from .xids import ADDRESS

Fields = dict[tuple[str, str], str]  # by heading and name

_ACTIONS = {"Reset": 1, "Reboot": 2, "Drain P2P": 3, "Drain and Reset": 4, "Recover IMEX Domain": 5}
_SLOWDOWNS = {
    "HW Slowdown": 0x08,
    "SW Thermal Slowdown": 0x20,
    "HW Thermal Slowdown": 0x40,
    "HW Power Brake Slowdown": 0x80,
}
_FABRIC_STATES = {"Not Started": 1, "In Progress": 2, "Completed": readings.FABRIC_COMPLETED}
# What the bits of the fabric's health mask are printed as, by their place in it.
_FABRIC_HEALTH = {
    0: ("Bandwidth", "Degraded"),
    2: ("Route Recovery in progress", "True"),
    4: ("Route Unhealthy", "True"),
    6: ("Access Timeout Recovery", "True"),
}
_IF_YES = {
    "SRAM Threshold Exceeded": (FAIL, "has had too many SRAM errors, and needs service"),
    "Unrepairable Memory": (FAIL, "has memory that cannot be repaired, and needs service"),
    "Reset Required": (FAIL, "needs a reset"),
    "Drain and Reset Recommended": (FAIL, "needs a drain and a reset"),
    "Channel Repair Pending": (WARN, "will repair a memory channel at its next reset"),
    "TPC Repair Pending": (WARN, "will repair a processor at its next reset"),
}
_ERRORS = {"GPU requires reset": "needs a reset", "GPU is lost": "fell off the bus"}
_ABOUT_HEALTH = ("Remapped Rows", "Retired Pages", "Volatile", "Clocks Event Reasons", "Clocks Throttle Reasons")


def from_text(text: str) -> list[Finding] | None:
    before, *parts = re.split(rf"(?m)^[ \t]*GPU {ADDRESS}$", text)
    sections = list(zip(parts[::2], parts[1::2]))
    if not sections and re.search(r"(?m)^[ \t]*(Remapping Failure Occurred|GPU Recovery Action) +:", before):
        sections = [("", before)]  # an excerpt
    if not sections:
        return [Finding(UNKNOWN, "the output of nvidia-smi -q lists no GPU")] if "=NVSMI LOG=" in before else None
    attached = re.search(r"Attached GPUs +: (\d{1,4})", before)
    complete = attached is not None and int(attached[1]) == len(sections)
    findings = [Finding(INFO, f"{plural(len(sections), 'GPU')} listed" + (f", of {attached[1]}" if attached else ""))]
    for number, (address, section) in enumerate(sections):
        gpu = Gpu(number if complete else None, pci.address(address) if address else None)
        findings += _judge(gpu, _fields(section))
    return findings


def _fields(section: str) -> Fields:
    """By the last heading and not by indentation, which pasting loses."""
    fields: Fields = {}
    heading = ""
    for line in section.split("\n"):
        name, colon, value = (part.strip() for part in line.partition(" :"))
        if colon:
            fields.setdefault((heading, name), value)
        elif name in ("Single Bit", "Double Bit"):
            heading = f"{heading.partition(' ')[0]} {name}"
        else:
            heading = name
    return fields


def _judge(gpu: Gpu, fields: Fields) -> Iterator[Finding]:
    said = {(name, value) for (_, name), value in fields.items()}
    values = {value.strip("[]") for value in fields.values()}
    yield from (gpu.finding(FAIL, text) for value, text in _ERRORS.items() if value in values)
    if values & {"Unknown Error", "ERR!"}:
        yield gpu.finding(FAIL, "answers some questions with an error")
    yield from (gpu.finding(*verdict) for name, verdict in _IF_YES.items() if (name, "Yes") in said)
    uncorrected = (
        int(value)
        for (heading, name), value in fields.items()
        if value.isdecimal()
        and ((heading == "Volatile" and "Uncorrectable" in name) or (heading, name) == ("Volatile Double Bit", "Total"))
    )
    state, status = _FABRIC_STATES.get(fields.get(("Fabric", "State"), "")), fields.get(("Fabric", "Status"), "N/A")
    health = sum(1 << shift for shift, pair in _FABRIC_HEALTH.items() if pair in said)
    reading = {
        "recovery_action": next((code for name, code in _ACTIONS.items() if ("GPU Recovery Action", name) in said), 0),
        "ecc": {"uncorrected": sum(uncorrected)},
        "remapped_rows": {
            "pending": fields.get(("Remapped Rows", "Pending")) == "Yes",
            "failed": ("Remapping Failure Occurred", "Yes") in said,
        },
        "retirement_pending": ("Pending Page Blacklist", "Yes") in said,
        "clock_events": sum(bit for name, bit in _SLOWDOWNS.items() if (name, "Active") in said),
        "fabric": state and {"state": state, "status": status not in ("Success", "N/A") and status, "health": health},
    }
    yield from readings.judge(gpu, reading)
    widths = (fields.get(("Link Width", name), "").removesuffix("x") for name in ("Current", "Max"))
    if narrow := pci.narrow(*widths):
        yield gpu.finding(WARN, narrow)
    if not any(heading.startswith(_ABOUT_HEALTH) or name.startswith(_ABOUT_HEALTH) for heading, name in fields):
        yield gpu.finding(UNKNOWN, "is listed without its memory errors and clock events; save all of nvidia-smi -q")
