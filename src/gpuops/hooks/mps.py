"""--comment=mps and mps-per-gpu: NVIDIA's Multi-Process Service, run as the user in units of its own."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import paths, pci, programs
from ..errors import Failure
from ..findings import FAIL, Finding
from ..health import device, nvml
from .run import JobRun

SHARED, PER_GPU = "mps", "mps-per-gpu"
CONTROL = "nvidia-cuda-mps-control"


def directory(job_id: int) -> Path:
    return paths.RUNTIME / "mps" / str(job_id)


def start(run: JobRun) -> str | None:
    request = next((word for word in (PER_GPU, SHARED) if word in run.job.requests), None)
    if not request:
        return None
    if why := _objection(run):
        return run.refuse(request, why)
    if {PER_GPU, SHARED} <= run.job.requests:
        run.refuse(SHARED, f"{PER_GPU} was asked for too")
    gpus, seconds = run.record["gpus"], run.settings.deadline_seconds
    daemons = [[gpu] for gpu in gpus] if request == PER_GPU else [gpus]
    try:
        # RxDM needs a context of its own on every GPU.
        exclusive = [] if run.check.tcpxo else run.gpus
        modes = {address: run.check.answers.values[address]["compute_mode"] for address in exclusive}
        units = [f"gpuops-mps-{run.job.id}-{number}.service" for number in range(len(daemons))]
        run.will_undo(SHARED, {"units": units, "modes": modes})
        nvml.require(lambda gpu, _: device.set_compute_mode(gpu, device.EXCLUSIVE_PROCESS), exclusive, seconds)
        pipes = [_launch(run, number, units[number], its, request == PER_GPU) for number, its in enumerate(daemons)]
        # A client that finds no daemon silently runs without one.
        if not programs.wait_until(lambda: all(os.path.lexists(pipe / "control") for pipe in pipes), seconds):
            raise Failure(f"its daemon did not come up within {seconds} s; see journalctl -u {units[0]}")
    except (Failure, OSError) as failure:
        stop(run)
        return run.apologise(request, failure)
    # A daemon renumbers its GPUs, so tasks must name them by UUID.
    verb = "one" if request == PER_GPU else "each"
    for pipe, its in zip(pipes, daemons):
        run.variables += [f"{verb} /dev/nvidia{gpu['minor']} CUDA_VISIBLE_DEVICES={gpu['uuid']}" for gpu in its]
        where = f"one /dev/nvidia{its[0]['minor']}" if request == PER_GPU else "set -"
        run.variables += [f"{where} CUDA_MPS_{kind}_DIRECTORY={pipe}" for kind in ("PIPE", "LOG")]
    return f"started {', '.join(units)}"


def _objection(run: JobRun) -> str:
    if not run.settings.mps:
        return "it is switched off on this cluster"
    if not run.gpus:
        return "the job has no GPU"
    if run.own_gpus != run.gpus:
        return "the job's GPUs are shared with other jobs"
    return "" if programs.installed(CONTROL) else f"{CONTROL} is not installed"


def _launch(run: JobRun, number: int, unit: str, gpus: Sequence[Mapping[str, Any]], bound: bool) -> Path:
    uid, gid = int(run.job["UID"]), int(run.job["GID"])
    pipe = directory(run.job.id) / str(number)
    pipe.mkdir(mode=0o700, parents=True)
    os.chown(pipe, uid, gid)
    cpus = pci.nearby_cpus(gpus[0]["pci"]) if bound else ""
    programs.run(
        *("systemd-run", "--quiet", "--collect", f"--unit={unit}", f"--uid={uid}", f"--gid={gid}"),
        *("--property=NoNewPrivileges=yes", f"--property=TimeoutStopSec={max(run.settings.grace_seconds, 1)}"),
        *([f"--property=CPUAffinity={cpus}"] if cpus else []),
        f"--setenv=CUDA_VISIBLE_DEVICES={','.join(gpu['uuid'] for gpu in gpus)}",
        *(f"--setenv=CUDA_MPS_{kind}_DIRECTORY={pipe}" for kind in ("PIPE", "LOG")),
        *(CONTROL, "-f"),
        seconds=run.settings.deadline_seconds,
    )
    return pipe


def stop(run: JobRun) -> str | None:
    noted = run.kept["undo"].pop(SHARED, None)
    if not noted:
        return None
    import shutil

    seconds = run.settings.deadline_seconds
    programs.attempt("systemctl", "stop", *noted["units"], seconds=seconds + run.settings.grace_seconds)
    shutil.rmtree(directory(run.job.id), ignore_errors=True)  # follows no symlink
    modes = {address: mode for address, mode in noted["modes"].items() if mode is not None}
    answers = nvml.ask(lambda gpu, address: device.set_compute_mode(gpu, modes[address]), list(modes), seconds)
    for address in modes.keys() - answers.values.keys():
        run.hold(Finding(FAIL, f"{run.check.gpu(address)} may still be in exclusive compute mode after MPS"))
    return "stopped, and restored the compute mode"
