"""What a check has to say."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

FAIL, UNKNOWN, WARN, INFO = "fail", "unknown", "warn", "info"
WORST_FIRST = (FAIL, UNKNOWN, WARN, INFO)
# The mildest cure for a fault of the hardware, in rising order. WAIT is for one that no step on this node can cure,
# such as a cable or the cooling. A finding without a remedy is no fault of the hardware.
REMEDIES = WAIT, RESET, RESET_ALL, REBOOT, SERVICE = "wait", "reset", "reset-all", "reboot", "service"


class Finding(NamedTuple):
    severity: str
    message: str
    gpu: int | None = None
    pci: str | None = None
    xid: int | None = None
    remedy: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value is not None}


class Gpu(NamedTuple):
    """As much as is known of which GPU is meant."""

    number: int | None = None  # its index, in PCI order
    pci: str | None = None

    def __str__(self) -> str:
        if self.number is None:
            return f"GPU {self.pci}" if self.pci else "a GPU"
        return f"GPU {self.number} ({self.pci})" if self.pci else f"GPU {self.number}"

    def finding(self, severity: str, text: str, remedy: str | None = None, xid: int | None = None) -> Finding:
        return Finding(severity, f"{self} {text}", self.number, self.pci, xid, remedy)


def verdict(findings: Iterable[Finding]) -> str:
    present = {finding.severity for finding in findings}
    return next((severity for severity in (FAIL, UNKNOWN, WARN) if severity in present), "pass")


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Worst first. An Xid goes before the symptoms that it explains."""
    return sorted(dict.fromkeys(findings), key=lambda item: (WORST_FIRST.index(item.severity), item.xid is None))


def failures(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in ranked(findings) if finding.severity == FAIL]


def hardware_faults(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in failures(findings) if finding.remedy]


def only_slows(message: str) -> bool:
    """Heat, the power brake and a slow port take a node out, but end no job."""
    return bool(re.search(r" is slowed by | runs at [\d.]+ Gb/s", message))
