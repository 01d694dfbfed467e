"""Resets GPUs, which only nvidia-smi can do, and only while no program holds them."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence

from .. import files, locks, paths, programs
from ..errors import Failure
from ..settings import Settings
from ..tcpxo.setup import UNIT as RXDM
from . import device, memory, nvml
from .host import FABRIC_MANAGER

SECONDS = 300
# Ours, which hold the GPUs. An idle test is not started again.
GPU_EVENTS, IDLE_TEST = "gpuops-gpu-events.service", "gpuops-idle-test.service"
NOT_SUPPORTED = 3  # nvidia-smi's exit status


class Unsupported(Failure):
    """As in many virtual machines."""


def reset(settings: Settings, addresses: Sequence[str], *, whole_node: bool) -> list[str]:
    """Returns the GPUs that show no sign of it, whatever nvidia-smi said. Their Xids are not forgotten."""
    # NVSwitches are reset only when no GPU is named, and Fabric Manager is stopped.
    units = (RXDM, GPU_EVENTS, *settings.gpu_services, *([FABRIC_MANAGER] if whole_node else []))
    command = ("nvidia-smi", "-r", *([] if whole_node else ["-i", ",".join(addresses)]))
    # The periodic check would hold the GPUs, or find them missing.
    with locks.held(locks.PERIODIC):
        _systemctl("stop", IDLE_TEST)
        before = _readings(settings, addresses)
        active = [unit for unit in units if _runs_or_is_about_to(unit)]
        files.save(paths.RUNTIME / "stopped-services.json", {"units": active})
        try:
            for unit in active:
                _systemctl("stop", unit)
            result = programs.attempt(*command, seconds=SECONDS)
        finally:
            restart_services(settings)
        if result.status == NOT_SUPPORTED:
            raise Unsupported("this machine cannot reset its GPUs")
        if result.status:
            raise Failure(f"nvidia-smi -r failed: {' '.join(result.output.split())[:200]}")
        after = _readings(settings, addresses)
        done = [address for address in after if _was_reset(before.get(address, {}), after[address])]
        with memory.updated() as remembered:
            with contextlib.suppress(OSError):
                remembered.read_kernel_log()
            if done:
                remembered.forget_xids(done, switches=whole_node and len(done) == len(addresses))
    return [address for address in addresses if address not in done]


def _runs_or_is_about_to(unit: str) -> bool:
    """After a boot or a crash, a unit that is not yet active would take the GPUs in the middle of the reset."""
    shown = programs.attempt("systemctl", "show", "--property=ActiveState,Job", unit, seconds=SECONDS).output
    return bool(re.search(r"(?m)^(ActiveState=(active|activating|reloading)$|Job=[1-9])", shown))


def _readings(settings: Settings, addresses: Sequence[str]) -> dict[str, device.Reading]:
    return nvml.ask(lambda gpu, _: device.status(gpu), addresses, settings.deadline_seconds).values


def _was_reset(before: device.Reading, after: device.Reading) -> bool:
    """The energy counter starts again at a reset. Without one, a GPU that answers and asks for nothing has to do."""
    if after["recovery_action"]:
        return False
    return not before.get("energy_mj") or after["energy_mj"] is None or after["energy_mj"] < before["energy_mj"]


def restart_services(settings: Settings) -> None:
    """Also called by the periodic check, in case a hook was killed during a reset."""
    note = paths.RUNTIME / "stopped-services.json"
    try:
        stopped = files.load(note).get("units", [])
    except files.Damaged:
        units = (RXDM, GPU_EVENTS, *settings.gpu_services, FABRIC_MANAGER)
        stopped = [unit for unit in units if _systemctl("is-enabled", unit).status == 0]
    for unit in reversed(stopped):
        _systemctl("reset-failed", unit)  # or several resets in a row would run into systemd's limit on starts
        _systemctl("start", unit)
    note.unlink(missing_ok=True)


def _systemctl(verb: str, unit: str) -> programs.Result:
    return programs.attempt("systemctl", verb, unit, seconds=SECONDS)
