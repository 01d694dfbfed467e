"""Calls into NVML, always from a child process and with a deadline: a sick GPU can block a call beyond SIGKILL."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import pynvml

from .. import child, files, paths, pci, processes
from ..errors import Failure
from ..findings import REBOOT, RESET
from .device import Handle

T = TypeVar("T")
# What pynvml does not spell out, or spells out without the remedy.
_EXPLAINED = {
    pynvml.NVML_ERROR_LIBRARY_NOT_FOUND: "libnvidia-ml.so.1 is not installed",
    pynvml.NVML_ERROR_DRIVER_NOT_LOADED: "the NVIDIA driver is not loaded",
    pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH: "the loaded driver and its library differ in version; reboot",
    pynvml.NVML_ERROR_GPU_IS_LOST: "fell off the bus",
    pynvml.NVML_ERROR_RESET_REQUIRED: "needs a reset",
    pynvml.NVML_ERROR_NOT_FOUND: "is not known to the NVIDIA driver",
}
NEEDS_RESET = {_EXPLAINED[pynvml.NVML_ERROR_GPU_IS_LOST], _EXPLAINED[pynvml.NVML_ERROR_RESET_REQUIRED]}
DRIVER = "driver"


class Answers(NamedTuple):
    values: dict[str, Any]  # by PCI address
    errors: dict[str, str]  # by PCI address, or under DRIVER
    driver: str | None = None
    began: float = 0.0  # on the monotonic clock
    ended: float = 0.0


def remedy_for(subject: str, error: str) -> str | None:
    """A driver that is missing, or of another version, is no fault of the hardware."""
    if subject == DRIVER and not error.startswith("hangs"):
        return None
    return RESET if error == _EXPLAINED[pynvml.NVML_ERROR_RESET_REQUIRED] else REBOOT


def ask(question: Callable[[Handle, str], Any], addresses: Sequence[str] | None, seconds: float) -> Answers:
    """Put the question to each GPU; with no addresses, to all that NVML lists."""
    stuck = files.load_or_empty(paths.RUNTIME / "nvml-stuck.json")
    if stuck and processes.Process(*stuck["process"]).alive():
        return Answers({}, stuck["errors"])  # or every check would leave one more process hanging

    began = time.monotonic()
    outcome = child.collect(lambda: _conversation(question, addresses), seconds)
    values = {subject: value for kind, subject, value in outcome.items if kind == "value"}
    errors = {subject: value for kind, subject, value in outcome.items if kind == "error"}
    if outcome.error:
        asked = [subject for kind, subject, _ in outcome.items if kind == "asking"]
        errors[asked[-1] if asked else DRIVER] = f"{'hangs' if outcome.late else 'fails'} in NVML: {outcome.error}"
    if outcome.stuck_pid and (process := processes.find(outcome.stuck_pid)):
        with contextlib.suppress(OSError):
            files.save(paths.RUNTIME / "nvml-stuck.json", {"process": process, "errors": errors})
    return Answers(values, errors, values.pop(DRIVER, None), began, time.monotonic())


def require(question: Callable[[Handle, str], T], addresses: Sequence[str], seconds: float) -> Mapping[str, T]:
    answers = ask(question, addresses, seconds)
    for subject, error in answers.errors.items():
        raise Failure(f"NVML: {error}" if subject == DRIVER else f"GPU {subject} {error}")
    return answers.values


def _conversation(question: Callable[[Handle, str], Any], addresses: Sequence[str] | None) -> Iterator[Any]:
    try:
        pynvml.nvmlInit()
        yield "value", DRIVER, pynvml.nvmlSystemGetDriverVersion()
        addresses = _listed() if addresses is None else addresses
    except pynvml.NVMLError as error:
        yield "error", DRIVER, _EXPLAINED.get(error.value, str(error))
        return
    for address in addresses:
        yield "asking", address, None
        try:
            yield "value", address, question(pynvml.nvmlDeviceGetHandleByPciBusId(address), address)
        except pynvml.NVMLError as error:
            yield "error", address, _EXPLAINED.get(error.value, f"gives the NVML error '{error}'")
    # A reset that follows needs the GPUs released.
    yield "asking", DRIVER, None
    pynvml.nvmlShutdown()


def _listed() -> list[str]:
    handles = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
    return [pci.address(pynvml.nvmlDeviceGetPciInfo(handle).busId) for handle in handles]
