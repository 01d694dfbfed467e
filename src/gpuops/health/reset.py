"""Resets GPUs, which only nvidia-smi can do, and only while no program holds them."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from .. import files, locks, paths, programs
from ..errors import Failure
from ..settings import Settings
from ..tcpxo.setup import UNIT as RXDM
from . import memory

SECONDS = 300
NOT_SUPPORTED = 3  # nvidia-smi's exit status


class Unsupported(Failure):
    """As in many virtual machines."""


def reset(settings: Settings, addresses: Sequence[str], *, whole_node: bool) -> None:
    # The periodic check would hold the GPUs, or find them missing.
    with locks.held(locks.PERIODIC):
        active = [unit for unit in (RXDM, *settings.gpu_services) if _systemctl("is-active", unit).status == 0]
        files.save(paths.RUNTIME / "stopped-services.json", {"units": active})
        try:
            for unit in active:
                _systemctl("stop", unit)
            result = programs.attempt("nvidia-smi", "-r", "-i", ",".join(addresses), seconds=SECONDS)
        finally:
            restart_services()
        if result.status == NOT_SUPPORTED:
            raise Unsupported("this machine cannot reset its GPUs")
        if result.status:
            raise Failure(f"nvidia-smi -r failed: {' '.join(result.output.split())[:200]}")
        with memory.updated() as remembered:
            with contextlib.suppress(OSError):
                remembered.read_kernel_log()
            remembered.forget_xids(None if whole_node else addresses)


def restart_services() -> None:
    """Also called by the periodic check, in case a hook was killed during a reset."""
    note = paths.RUNTIME / "stopped-services.json"
    for unit in reversed(files.load(note).get("units", [])):
        _systemctl("start", unit)
    note.unlink(missing_ok=True)


def _systemctl(verb: str, unit: str) -> programs.Result:
    return programs.attempt("systemctl", verb, unit, seconds=SECONDS)
