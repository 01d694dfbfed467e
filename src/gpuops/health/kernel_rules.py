"""What the kernel's messages say of a node's hardware. The live check and `explain` both judge by these rules."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from .. import pci
from ..findings import FAIL, INFO, WARN
from . import xids
from .xids import ADDRESS, Event

GPU, ADAPTER, DEVICE, NODE = "", "adapter", "PCI device", "the node"
RECOVERED = "has recovered from a firmware failure"
TRACE_LINES = 100
_NVRM, _MLX5, _UNNAMED = r"NVRM: +(?:GPU ?\d{1,2}:? )?", rf"mlx5_core {ADDRESS}:? .*?", "()"
_REPORTED = rf"\S+ {ADDRESS}: +(?:AER: +)?PCIe Bus Error: severity="
_RECEIVED = r"\S+ \S+: +AER: (?:Multiple )?Uncorrect\w+ \({}\) error (?:message )?received(?::| from) "
# The first rule that matches holds. Its one group is the device's address.
_RULES = [
    (re.compile(pattern), subject, severity, text)
    for pattern, subject, severity, text in (
        (rf"{_NVRM}(?:GPU {ADDRESS}: )?RmInitAdapter failed", GPU, FAIL, "could not be initialised"),
        (rf"{_NVRM}(?:GPU {ADDRESS}: )?rm_init_adapter failed", GPU, FAIL, "could not be initialised"),
        (rf"{_NVRM}(?:GPU {ADDRESS}: )?.*NV_ERR_RESET_REQUIRED", GPU, FAIL, "needs a reset"),
        (rf"{_NVRM}(?:GPU {ADDRESS}: )?.*(?:NV_ERR_GPU_IS_LOST|GPU lost from the bus)", GPU, FAIL, "fell off the bus"),
        (rf"{_NVRM}(?:GPU {ADDRESS}: )?.*NV_ERR_GPU_IN_FULLCHIP_RESET", GPU, WARN, "was used during its reset"),
        (rf"{_NVRM}{_UNNAMED}.*unexpected WPR2 already up", GPU, FAIL, "cannot start its firmware; it needs a reset"),
        (rf"{_NVRM}{_UNNAMED}API mismatch", NODE, WARN, "ran a program whose NVIDIA libraries are not the driver's"),
        (
            rf"nvidia:? (?:probe of )?{ADDRESS}:? (?:probe with driver nvidia )?failed with error",
            GPU,
            FAIL,
            "was refused by the driver",
        ),
        (rf"{_REPORTED}Uncorrect\w+ \(Fatal", DEVICE, FAIL, "had a fatal PCIe error"),
        (_RECEIVED.format("Fatal") + ADDRESS, DEVICE, FAIL, "had a fatal PCIe error"),
        (rf"{_REPORTED}Uncorrect", DEVICE, WARN, "had an uncorrected PCIe error"),
        (_RECEIVED.format("Non-Fatal") + ADDRESS, DEVICE, WARN, "had an uncorrected PCIe error"),
        (rf"(?=nvidia|mlx5){_REPORTED}Correct", DEVICE, WARN, "had a corrected PCIe error"),
        (rf"nvidia {ADDRESS}: +AER: can't recover", GPU, FAIL, "did not recover from a PCIe error"),
        (
            rf"\S+ {ADDRESS}: +(?:AER: device recovery failed|DPC: containment event)",
            DEVICE,
            WARN,
            "cut off the device behind it",
        ),
        (rf"{_MLX5}health recovery succeeded", ADAPTER, WARN, RECOVERED),
        (rf"{_MLX5}(?:health compromised|Fatal error \d+ detected)", ADAPTER, FAIL, "stopped answering"),
        (rf"{_MLX5}(?:health recovery (?:failed|flow aborted)|PCI slot is unavail)", ADAPTER, FAIL, "did not recover"),
        (
            rf"{_MLX5}(?:Health issue observed|synd 0x[1-9a-f]|firmware internal error)",
            ADAPTER,
            WARN,
            "reported a firmware error",
        ),
        (rf"{_MLX5}timeout\. Will cause a leak", ADAPTER, WARN, "did not answer a command in time"),
        (rf"{_MLX5}High [Tt]emperature", ADAPTER, WARN, "is too hot"),
        (rf"{_MLX5}Cable error", ADAPTER, WARN, "has a faulty cable or module"),
        (rf"EDAC {_UNNAMED}MC\d+: \d+ UE ", NODE, FAIL, "had an uncorrected error in its main memory"),
    )
]
_TROUBLE = r"INFO: task .{1,40} blocked for more than|(?:watchdog: )?BUG: |Oops: |general protection fault"
_TRACE_START = re.compile(_TROUBLE)
_FRAME = re.compile(r"(\? )?[\w.]{1,100}\+0x[0-9a-f]+/0x[0-9a-f]+(?: \[(\w+))?")
_OF_DEVICE = r"\b[\w-]{1,20} [0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.\d[: ]"
_START = re.compile(rf"NVRM: |nvidia-nvswitch\d|nvidia: probe|{_OF_DEVICE}|EDAC |{_TROUBLE}")
_MARKS = ("NVRM", "nvidia", "mlx5", "AER", "PCIe", "DPC", "EDAC", "+0x", "blocked for", "BUG: ", "Oops", "protection")


def message_in(line: str) -> str | None:
    """A saved line without whatever a logger put in front, or None if no rule can be about it."""
    if not any(map(line.__contains__, _MARKS)):
        return None
    start = _START.search(line) or _FRAME.search(line)
    return line[start.start() :] if start else None


def events(messages: Iterable[str]) -> Iterator[Event]:
    seen: set[tuple[str, int | None]] = set()
    trace: list[str] | None = None  # the modules in the call trace that is being read
    for whole in messages:
        message = whole.partition(r"\x0a")[0].strip()  # the kernel escapes the line breaks inside a record
        if _TRACE_START.match(message):
            yield from _of_trace(trace)
            trace = []
        elif event := xids.parse(message, seen) or _by_rule(message):
            seen.add((event.pci, event.xid))
            yield event
        elif trace is not None and len(trace) < TRACE_LINES and (frame := _FRAME.search(message)) and not frame[1]:
            trace.append(frame[2] or "")
    yield from _of_trace(trace)


def _by_rule(message: str) -> Event | None:
    for pattern, subject, severity, text in _RULES:
        if match := pattern.match(message):
            return Event(pci.address(match[1]) if match[1] else "", None, severity, text, subject=subject)
    return None


def _of_trace(modules: list[str] | None) -> Iterator[Event]:
    if modules is None:
        return
    driver = next((module for module in modules if module.startswith(("nvidia", "mlx5", "ib_"))), None)
    if driver:
        yield Event("", None, WARN, f"had a task that hung or crashed in the driver {driver}", subject=NODE)
    elif modules:
        yield Event("", None, INFO, "had a task that hung or crashed outside the GPU and RDMA drivers", subject=NODE)
    else:
        yield Event("", None, WARN, "had a task that hung or crashed; the log does not say where", subject=NODE)


def ends(event: Event, earlier: Event) -> bool:
    """Whether the kernel says with this event that an earlier fault is over."""
    if (event.pci, earlier.severity) != (earlier.pci, FAIL):
        return False
    if event.xid == xids.RECOVERY_ACTION:
        return event.severity == INFO and earlier.xid == event.xid
    return event.meaning == RECOVERED


def can_end_others(event: Event) -> bool:
    return event.xid == xids.RECOVERY_ACTION or event.meaning == RECOVERED
