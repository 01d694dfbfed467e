"""The service that waits for NVML's events. It holds the GPUs open, so it is a unit of its own, which a reset stops."""

from __future__ import annotations

import contextlib
import subprocess
import time
from collections.abc import Sequence
from typing import Any

import pynvml

from .. import pci
from ..findings import INFO
from ..health import xids
from .watcher import SERVICE, release_has_changed

XID, DOUBLE_BIT_ECC, UNAVAILABLE, RECOVERY_ACTION = 0x8, 0x2, 0x4000, 0x8000
WAIT_MS, RETRY_SECONDS = 2000, 30


def main(_: Sequence[str]) -> int:
    while not release_has_changed():
        # Without a driver there is nothing to wait for, and the health check says so.
        with contextlib.suppress(pynvml.NVMLError):
            pynvml.nvmlInit()
            try:
                _listen()
            finally:
                pynvml.nvmlShutdown()
        if not release_has_changed():
            time.sleep(RETRY_SECONDS)
    return 0


def register(events: Any) -> dict[bytes, str]:
    """The GPUs' addresses by handle. They are read now, since a GPU that has failed no longer tells."""
    addresses = {}
    for index in range(pynvml.nvmlDeviceGetCount()):
        with contextlib.suppress(pynvml.NVMLError):
            gpu = pynvml.nvmlDeviceGetHandleByIndex(index)
            wanted = pynvml.nvmlDeviceGetSupportedEventTypes(gpu) & (
                XID | DOUBLE_BIT_ECC | UNAVAILABLE | RECOVERY_ACTION
            )
            pynvml.nvmlDeviceRegisterEvents(gpu, wanted, events)
            addresses[bytes(gpu)] = pci.address(pynvml.nvmlDeviceGetPciInfo(gpu).busId)
    return addresses


def _listen() -> None:
    events = pynvml.nvmlEventSetCreate()
    addresses = register(events)
    while addresses and not release_has_changed():
        try:
            event = pynvml.nvmlEventSetWait_v2(events, WAIT_MS)
        except pynvml.NVMLError as error:
            if error.value == pynvml.NVML_ERROR_TIMEOUT:
                continue
            subprocess.run([SERVICE, "notice", "unknown"], check=False)  # such as a GPU that is lost
            raise
        address, xid = addresses.get(bytes(event.device)), event.eventData if event.eventType == XID else None
        if xid is None or xids.meaning(xid)[0] != INFO:
            subprocess.run(
                [SERVICE, "notice", address or "unknown", *([str(xid)] if xid and address else [])], check=False
            )
