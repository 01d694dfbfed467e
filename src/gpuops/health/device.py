"""What we ask of one GPU through NVML. These run in the child process that nvml.ask makes."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import pynvml

Handle = Any
Reading = dict[str, Any]

EXCLUSIVE_PROCESS = 3
MAX_NVLINKS = 36
MAX_PROCESSES = 512
# This GPU, driver or user cannot do that, which says nothing about its health.
_CANNOT = {
    pynvml.NVML_ERROR_INVALID_ARGUMENT,
    pynvml.NVML_ERROR_NOT_SUPPORTED,
    pynvml.NVML_ERROR_NO_PERMISSION,
    pynvml.NVML_ERROR_NOT_FOUND,
    pynvml.NVML_ERROR_INSUFFICIENT_SIZE,
    pynvml.NVML_ERROR_FUNCTION_NOT_FOUND,
    pynvml.NVML_ERROR_ARGUMENT_VERSION_MISMATCH,
    pynvml.NVML_ERROR_DEPRECATED,
}


def _optional(function: Callable[..., Any], *arguments: Any, otherwise: Any = None) -> Any:
    try:
        return function(*arguments)
    except pynvml.NVMLError as error:
        if error.value in _CANNOT:
            return otherwise
        raise


def _done(function: Callable[..., Any], *arguments: Any) -> bool:
    return _optional(function, *arguments, otherwise=False) is not False


def status(gpu: Handle) -> Reading:
    """Only reads."""
    rows = _optional(pynvml.nvmlDeviceGetRemappedRows, gpu)
    return {
        "uuid": pynvml.nvmlDeviceGetUUID(gpu),
        "model": _optional(pynvml.nvmlDeviceGetName, gpu),
        "minor": _optional(pynvml.nvmlDeviceGetMinorNumber, gpu),
        "persistence": _optional(pynvml.nvmlDeviceGetPersistenceMode, gpu) == 1,
        "compute_mode": _optional(pynvml.nvmlDeviceGetComputeMode, gpu),
        "mig": _optional(pynvml.nvmlDeviceGetMigMode, gpu, otherwise=[0])[0] == 1,
        "ecc": _ecc(gpu),
        "remapped_rows": rows and dict(zip(("corrected", "uncorrected", "pending", "failed"), rows)),
        "retirement_pending": None if rows else _optional(pynvml.nvmlDeviceGetRetiredPagesPendingStatus, gpu),
        "recovery_action": _field(gpu, pynvml.NVML_FI_DEV_GET_GPU_RECOVERY_ACTION),
        "clock_events": _optional(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons, gpu),
        "nvlinks_up": _nvlinks_up(gpu),
        "fabric": _optional(_fabric, gpu),
        "energy_mj": _optional(pynvml.nvmlDeviceGetTotalEnergyConsumption, gpu),
        "processes": processes(gpu),
    }


def identity(gpu: Handle) -> Reading:
    """What a replacement is asked for by. Only reads."""
    lifetime = {
        f"lifetime_ecc_{name}": _optional(pynvml.nvmlDeviceGetTotalEccErrors, gpu, kind, pynvml.NVML_AGGREGATE_ECC)
        for kind, name in enumerate(("corrected", "uncorrected"))
    }
    return {
        "uuid": pynvml.nvmlDeviceGetUUID(gpu),
        "serial": _optional(pynvml.nvmlDeviceGetSerial, gpu),
        "part_number": _optional(pynvml.nvmlDeviceGetBoardPartNumber, gpu),
        "vbios": _optional(pynvml.nvmlDeviceGetVbiosVersion, gpu),
        "pcie_replays": _optional(pynvml.nvmlDeviceGetPcieReplayCounter, gpu),
        **lifetime,
    }


def ecc_mode(gpu: Handle) -> list[int] | None:
    """Now, and after the next reset."""
    modes: list[int] | None = _optional(pynvml.nvmlDeviceGetEccMode, gpu)
    return modes


def _ecc(gpu: Handle) -> Reading | None:
    modes = ecc_mode(gpu)
    if not modes:
        return None
    counts = {
        name: _optional(pynvml.nvmlDeviceGetTotalEccErrors, gpu, kind, pynvml.NVML_VOLATILE_ECC) if modes[0] else None
        for kind, name in enumerate(("corrected", "uncorrected"))
    }
    return {"enabled": bool(modes[0]), "enabled_after_reset": bool(modes[1]), **counts}


def _field(gpu: Handle, field: int) -> int | None:
    values = _optional(pynvml.nvmlDeviceGetFieldValues, gpu, [field])
    return int(values[0].value.uiVal) if values and values[0].nvmlReturn == pynvml.NVML_SUCCESS else None


def _nvlinks_up(gpu: Handle) -> int | None:
    count = min(_field(gpu, pynvml.NVML_FI_DEV_NVLINK_LINK_COUNT) or 0, MAX_NVLINKS)
    states = [_optional(pynvml.nvmlDeviceGetNvLinkState, gpu, link) for link in range(count)]
    return states.count(1) if any(state is not None for state in states) else None


def _fabric(gpu: Handle) -> Reading | None:
    info = pynvml.c_nvmlGpuFabricInfo_v2_t()
    pynvml.nvmlDeviceGetGpuFabricInfoV(gpu, ctypes.byref(info))
    # As bytes, since the field would end at its first zero.
    cluster = bytes(info)[type(info).clusterUuid.offset :][:16].hex()
    clique = f"{cluster}.{info.cliqueId}"
    return (
        {"state": info.state, "status": info.status, "health": info.healthMask, "clique": clique}
        if info.state
        else None
    )


def processes(gpu: Handle) -> list[Reading]:
    listings = (
        pynvml.nvmlDeviceGetComputeRunningProcesses_v3,
        pynvml.nvmlDeviceGetGraphicsRunningProcesses_v3,
        pynvml.nvmlDeviceGetMPSComputeRunningProcesses_v3,
    )
    memory = {entry.pid: entry.usedGpuMemory for listing in listings for entry in _optional(listing, gpu) or ()}
    return [{"pid": pid, "memory_mb": (used or 0) >> 20} for pid, used in memory.items()]


def usage(gpu: Handle, since: float) -> Reading:
    """Counters, and the processes that have used the GPU since that time, ended ones too where accounting is on."""
    used = {entry["pid"]: entry for entry in processes(gpu)}
    for pid in _optional(pynvml.nvmlDeviceGetAccountingPids, gpu, otherwise=[])[-MAX_PROCESSES:]:
        stats = _optional(pynvml.nvmlDeviceGetAccountingStats, gpu, pid)
        if stats and stats.startTime >= since * 1e6:
            used[pid] = {"pid": pid, "memory_mb": (stats.maxMemoryUsage or 0) >> 20}
    return {**counters(gpu), "processes": list(used.values())}


def counters(gpu: Handle) -> Reading:
    policies = {"power": pynvml.NVML_PERF_POLICY_POWER, "thermal": pynvml.NVML_PERF_POLICY_THERMAL}
    times = {name: _optional(pynvml.nvmlDeviceGetViolationStatus, gpu, policy) for name, policy in policies.items()}
    return {
        "energy_mj": _optional(pynvml.nvmlDeviceGetTotalEnergyConsumption, gpu),
        **{f"{name}_throttled_ns": None if time is None else time.violationTime for name, time in times.items()},
    }


def freshen(gpu: Handle) -> list[str]:
    """Undo what earlier jobs may have set. Returns what this GPU supported."""
    clocks = (
        pynvml.nvmlDeviceResetGpuLockedClocks,
        pynvml.nvmlDeviceResetMemoryLockedClocks,
        pynvml.nvmlDeviceResetApplicationsClocks,
    )
    done = {
        "clocks reset": sum(_done(reset, gpu) for reset in clocks) > 0,
        "accounting on": _done(pynvml.nvmlDeviceSetAccountingMode, gpu, 1),
        "accounting cleared": _done(pynvml.nvmlDeviceClearAccountingPids, gpu),
    }
    return [what for what, happened in done.items() if happened]


def set_compute_mode(gpu: Handle, mode: int) -> bool:
    return _done(pynvml.nvmlDeviceSetComputeMode, gpu, mode)


def set_ecc_mode(gpu: Handle, mode: int) -> bool:
    """Takes effect at the next reset."""
    return _done(pynvml.nvmlDeviceSetEccMode, gpu, mode)
