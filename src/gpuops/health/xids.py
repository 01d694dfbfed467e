"""Finds the NVIDIA driver's error reports in kernel log lines, and says how bad each is."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import NamedTuple

from .. import pci
from ..findings import FAIL, INFO, REBOOT, RESET, RESET_ALL, SERVICE, WARN, Finding, Gpu

NO_POWER, OFF_THE_BUS, RECOVERY_ACTION = 54, 79, 154
NVLINK5 = range(144, 151)
_MEANINGS = {
    INFO: {
        8: "an application stalled",
        13: "an application's exception",
        31: "an application's page fault",
        32: "an application's bad command stream",
        43: "an application was stopped",
        45: "clean-up after an earlier error or a kill",
        68: "an application's decoder error",
        69: "an application's class error",
    },
    WARN: {
        63: "a memory row was remapped; reset it when idle",
        92: "many corrected memory errors",
        94: "a contained memory error",
    },
    FAIL: {
        46: "stopped processing",
        48: "a double-bit ECC error",
        54: "auxiliary power is missing",
        62: "its microcontroller halted",
        64: "row remapping failed",
        74: "an NVLink error",
        79: "fell off the bus",
        95: "an uncontained memory error",
        109: "a context switch timed out",
        110: "a security fault",
        119: "its GSP timed out; needs a reset",
        120: "a GSP error; needs a reset",
        136: "link training failed",
        140: "an unrecovered ECC error",
        143: "failed to initialise",
        155: "an NVLink error",
        156: "a resource was retired",
        158: "a fatal timeout",
        171: "an uncorrected DRAM error",
        172: "an uncorrected SRAM error",
    },
}
_KNOWN = {code: (severity, text) for severity, codes in _MEANINGS.items() for code, text in codes.items()}

ADDRESS = r"(?:PCI:)?((?:[0-9a-fA-F]{4,8}:)?[0-9a-fA-F]{2}:[0-9a-fA-F]{2}(?:\.\d)?)"
_XID = re.compile(rf"NVRM: +Xid +\({ADDRESS}\): +(\d{{1,4}})\b(.*)")
_SXID = re.compile(rf"nvidia-nvswitch\d+: +SXid +\({ADDRESS}\): +(\d{{1,6}}), +(Fatal|Non-fatal|Severity \d)?")
_FALLEN = re.compile(rf"NVRM: +GPU (?:at )?{ADDRESS}:? .*fallen off the bus|NVRM: +The NVIDIA GPU {ADDRESS}$")
# A user chooses the name of the process, which is at most 15 characters and may hold commas.
_PROCESS = re.compile(r"^, pid=\S+, name=.{0,15},")
_CAUSE = re.compile(r"caused by previous Xid (\d{1,4})")


class Event(NamedTuple):
    pci: str  # empty if the kernel does not name the device
    xid: int | None
    severity: str
    meaning: str
    on_switch: bool = False
    subject: str = ""  # what it is about, if that is no GPU or NVSwitch

    @property
    def remedy(self) -> str | None:
        """By NVIDIA's catalogue of Xids, and for switches by its guide to Fabric Manager."""
        if self.severity != FAIL:
            return None
        if self.on_switch:
            return RESET_ALL
        if self.xid == NO_POWER:
            return SERVICE
        if self.subject or self.xid == OFF_THE_BUS or re.search("Reboot|off the bus|refused|PCIe", self.meaning):
            return REBOOT
        return RESET if self.pci else RESET_ALL

    def finding(self, gpu_number: int | None, count: int) -> Finding:
        text = (f"Xid {self.xid}, " if self.xid else "") + self.meaning + (f" ({count} times)" if count > 1 else "")
        if self.on_switch:
            return Finding(self.severity, f"NVSwitch {self.pci} S{text}", None, self.pci, self.xid, self.remedy)
        if self.subject and gpu_number is None:
            message = " ".join(filter(None, (self.subject, self.pci, text)))
            return Finding(self.severity, message, pci=self.pci or None, remedy=self.remedy)
        return Gpu(gpu_number, self.pci or None).finding(self.severity, text, self.remedy, self.xid)


def meaning(code: int) -> tuple[str, str]:
    """Its severity and its meaning."""
    if code in NVLINK5:
        return WARN, "an NVLink error"
    return _KNOWN.get(code, (WARN, "which we do not know to be harmful"))


def parse(message: str, seen: Container[tuple[str, int | None]]) -> Event | None:
    """`message` starts where the kernel's own text does, so that nothing further on can pose as a report.

    `seen` has the address and the code of earlier reports. A line that only refers to one of those adds nothing.
    """
    if match := _XID.match(message):
        address, code = pci.address(match[1]), int(match[2])
        cause = _CAUSE.search(_PROCESS.sub("", match[3]))
        if cause and (address, int(cause[1])) not in seen:
            severity, text = meaning(int(cause[1]))
            return Event(address, int(cause[1]), severity, f"{text}, by the word of the Xid {code} that followed")
        return Event(address, code, *_classify(code, match[3]))
    if match := _SXID.match(message):
        address, code = pci.address(match[1]), int(match[2])
        if match[3] not in ("Fatal", "Non-fatal") and (address, code) in seen:
            return None
        kind = {"Severity 0": "non-fatal", "Severity 1": "fatal"}.get(match[3], match[3] or "of unknown severity")
        return Event(address, code, FAIL if kind.lower() == "fatal" else WARN, kind.lower(), on_switch=True)
    if match := _FALLEN.match(message):
        return Event(pci.address(match[1] or match[2]), OFF_THE_BUS, *meaning(OFF_THE_BUS))
    return None


def _classify(code: int, rest: str) -> tuple[str, str]:
    if code == RECOVERY_ACTION:
        action = re.search(r"to 0x[0-9a-fA-F]+ \(([\w ]+)\)\s*$", rest)
        if action and action[1] == "None":
            return INFO, "needs no recovery any more"
        return FAIL, f"recovery action: {action[1] if action else 'changed'}"
    if code in NVLINK5:
        fatal = re.search(r"\bFatal\b", _PROCESS.sub("", rest))
        return (FAIL, "a fatal NVLink error") if fatal else (WARN, "a non-fatal NVLink error")
    return meaning(code)
