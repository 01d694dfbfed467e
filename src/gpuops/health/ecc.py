"""Turns ECC off for a job, and on again. The setting outlives a reboot, so the note of it does too."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from .. import files, paths, pci
from ..errors import Failure
from ..findings import FAIL, Finding
from ..settings import Settings
from . import device, nvml, reset

FORMAT = 1
NOTE = "ecc-off.json"


def turn_off(settings: Settings, job_id: int, addresses: Sequence[str]) -> None:
    note = {"format": FORMAT, "job": job_id, "gpus": addresses, "time": time.time()}
    files.save(paths.STATE / NOTE, note, durable=True)
    _switch(settings, addresses, 0)


def restore(settings: Settings) -> None:
    try:
        addresses = files.load(paths.STATE / NOTE).get("gpus")
    except files.Damaged:  # ECC is turned off only for a job that has every GPU
        addresses = list(pci.read().gpus)
    if addresses:
        _switch(settings, addresses, 1)
    (paths.STATE / NOTE).unlink(missing_ok=True)


def turned_off_for() -> int | None:
    return files.load(paths.STATE / NOTE).get("job")


def left_off() -> Iterator[Finding]:
    try:
        job_id = turned_off_for()
    except files.Damaged as damage:
        yield Finding(FAIL, f"ECC may still be off, since {damage}")
        return
    if job_id and not (paths.RUNTIME / "jobs" / str(job_id)).exists():
        yield Finding(FAIL, f"ECC is still off after job {job_id}")


def _switch(settings: Settings, addresses: Sequence[str], mode: int) -> None:
    def not_switched() -> list[str]:
        modes = nvml.require(lambda gpu, _: device.ecc_mode(gpu), addresses, settings.deadline_seconds)
        return [address for address, pair in modes.items() if pair and pair[0] != mode]

    accepted = nvml.require(lambda gpu, _: device.set_ecc_mode(gpu, mode), addresses, settings.deadline_seconds)
    if not_switched():
        if not all(accepted.values()):
            raise reset.Unsupported("these GPUs cannot switch ECC")
        reset.reset(settings, addresses, whole_node=False)
        if wrong := not_switched():
            raise Failure(f"ECC on {wrong[0]} is still {'off' if mode else 'on'} after a reset")
