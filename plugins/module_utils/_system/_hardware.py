"""Reads a node's CPUs, memory, GPUs and fabric ports from sysfs and procfs, which answer even when a GPU is sick."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TypedDict

from .._shared.errors import Failure
from .._shared.placement import manages_nvswitches
from ._commands import attempt
from ._files import value

NVIDIA, MELLANOX = "0x10de", "0x15b3"
GPU_CLASSES = ("0x0300", "0x0302")  # VGA and 3D
NVSWITCH_CLASSES = ("0x0680",)


class Cpu(TypedDict):
    sockets: int
    cores_per_socket: int
    threads_per_core: int


class Gpu(TypedDict):
    pci: str
    model: str | None
    uuid: str | None
    minor: int
    cores: list[int] | None  # the first and the last nearby core, in Slurm's numbering


class Port(TypedDict):
    name: str
    rate: float


class Hardware(TypedDict):
    cpu: Cpu
    memory_mb: int
    gpus: list[Gpu]
    unusable_gpus: dict[str, str]  # why, by PCI address
    ports: list[Port]


def read(root: Path = Path("/")) -> Hardware:
    cpu, core_of_cpu = _topology(root / "sys/devices/system/cpu")
    gpus, unusable = _gpus(root, core_of_cpu)
    return {"cpu": cpu, "memory_mb": _memory_mb(root), "gpus": gpus, "unusable_gpus": unusable, "ports": _ports(root)}


def _ports(root: Path) -> list[Port]:
    """The InfiniBand and RoCE ports that are up, with their rates in Gb/s."""
    up = (port for port in sorted(root.glob("sys/class/infiniband/*/ports/*")) if "ACTIVE" in value(port / "state"))
    for_jobs = (port for port in up if not manages_nvswitches(port.parents[1] / "device"))
    rates = ((port, re.match(r"[\d.]+", value(port / "rate"))) for port in for_jobs)
    return [{"name": f"{port.parts[-3]}:{port.name}", "rate": float(rate[0]) if rate else 0} for port, rate in rates]


def nvswitch_bridges(root: Path = Path("/")) -> list[Path]:
    """From HGX B200 on, the NVSwitches are not on the PCI bus. Only the ConnectX functions that manage them are."""
    devices = (path for path in root.glob("sys/bus/pci/devices/*") if value(path / "vendor") == MELLANOX)
    return [path for path in devices if not (path / "physfn").exists() and manages_nvswitches(path)]


def numbers(ranges: str) -> list[int]:
    """Expands the kernel's list notation: 0-3,8."""
    bounds = [part.split("-") for part in ranges.split(",") if part]
    return [number for bound in bounds for number in range(int(bound[0]), int(bound[-1]) + 1)]


def _topology(directory: Path) -> tuple[Cpu, dict[int, int]]:
    """The CPU counts, and each Linux CPU's core in Slurm's numbering, which runs socket by socket."""
    sockets: dict[str, dict[str, list[int]]] = {}
    for cpu in numbers(value(directory / "online")):
        topology = directory / f"cpu{cpu}/topology"
        # core_id is not unique within a socket on every processor; the set of siblings is.
        core = value(topology / "thread_siblings_list") or str(cpu)
        sockets.setdefault(value(topology / "physical_package_id"), {}).setdefault(core, []).append(cpu)
    cores = [cpus for socket in sockets.values() for cpus in socket.values()]
    if not cores:
        raise Failure(f"{directory} lists no CPU; is /sys mounted?")
    core_of_cpu = {cpu: index for index, cpus in enumerate(cores) for cpu in cpus}
    # Where sockets or cores are unequal, claim only what all have: Slurm accepts a node with more than it expects.
    counts: Cpu = {
        "sockets": len(sockets),
        "cores_per_socket": min(map(len, sockets.values())),
        "threads_per_core": min(map(len, cores)),
    }
    return counts, core_of_cpu


def _memory_mb(root: Path) -> int:
    match = re.search(r"^MemTotal: +(\d+) kB", value(root / "proc/meminfo"), re.MULTILINE)
    if not match:
        raise Failure("/proc/meminfo has no MemTotal; is /proc mounted?")
    return int(match[1]) // 1024


def nvidia_devices(classes: tuple[str, ...], root: Path = Path("/")) -> list[Path]:
    """In PCI order. A virtual function is left out, since its card is already counted."""
    devices = sorted(root.glob("sys/bus/pci/devices/*"), key=lambda path: (len(path.name), path.name))
    ours = (path for path in devices if value(path / "vendor") == NVIDIA and not (path / "physfn").exists())
    return [path for path in ours if value(path / "class").startswith(classes)]


def _gpus(root: Path, core_of_cpu: dict[int, int]) -> tuple[list[Gpu], dict[str, str]]:
    """The usable GPUs in PCI order, which is NVML's, and for each of the others why it is not usable."""
    gpus: list[Gpu] = []
    unusable = {}
    for device in nvidia_devices(GPU_CLASSES, root):
        lines = value(root / "proc/driver/nvidia/gpus" / device.name / "information").splitlines()
        information = {key: text.strip() for key, _, text in (line.partition(":") for line in lines)}
        if _fell_off_the_bus(device):
            unusable[device.name] = "fell off the bus"
        elif not information.get("Device Minor", "").isdecimal():
            unusable[device.name] = "has no NVIDIA driver"
        elif information.get("GPU Excluded") == "Yes":
            unusable[device.name] = "is excluded by the driver"
        else:
            nearby = {core_of_cpu[cpu] for cpu in numbers(value(device / "local_cpulist")) if cpu in core_of_cpu}
            gpus.append(
                {
                    "pci": device.name,
                    "model": _known(information.get("Model", "")),
                    "uuid": _known(information.get("GPU UUID", "")),
                    "minor": int(information["Device Minor"]),
                    "cores": [min(nearby), max(nearby)] if nearby else None,
                }
            )
    _ask_driver_for_names([gpu for gpu in gpus if not (gpu["model"] and gpu["uuid"])])
    return gpus, unusable


def _fell_off_the_bus(device: Path) -> bool:
    try:
        with (device / "config").open("rb", buffering=0) as config:
            return config.read(4) == b"\xff" * 4
    except OSError:
        return False


def _known(text: str) -> str | None:
    return None if text in ("", "Unknown") or "?" in text else text


def _ask_driver_for_names(gpus: list[Gpu]) -> None:
    """procfs shows question marks for a GPU that nothing has opened since boot."""
    for gpu in gpus:
        query = ("--query-gpu=uuid,name", "--format=csv,noheader")
        answer = attempt("nvidia-smi", f"--id={gpu['pci']}", *query, timeout=30)
        uuid, _, model = answer.stdout.strip().partition(", ")
        if answer.returncode == 0 and uuid.startswith("GPU-"):
            gpu["uuid"], gpu["model"] = uuid, model
