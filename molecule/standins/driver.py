"""A stand-in for the NVIDIA driver's state: a directory of small files per GPU, which the NVML stand-in reads."""

from __future__ import annotations

import os
import shutil
import stat
import time
from pathlib import Path

from . import description, faults
from .description import Node

STATE = Path("/run/standins/driver")
FABRIC_TRAINED = STATE.with_name("fabric-trained")
LIBRARY = Path("/usr/lib/libnvidia-ml.so.1")
NVIDIA_MAJOR = 195
NO_CLIQUE = ["00000000-0000-0000-0000-000000000000", "0"]


def directory(gpu: Node) -> Path:
    return STATE / str(gpu["pci"])


def get(gpu: Node, name: str) -> str:
    return (directory(gpu) / name).read_text().strip()


def put(gpu: Node, **values: object) -> None:
    for name, value in values.items():
        # In one step, for NVML calls that run meanwhile. A symlink leads to storage that outlives a reboot.
        path = (directory(gpu) / name).resolve()
        path.with_suffix(".new").write_text(f"{value}\n")
        path.with_suffix(".new").replace(path)


def installed_version() -> str | None:
    return LIBRARY.resolve().name.partition(".so.")[2] if LIBRARY.exists() else None


def loaded_version() -> str | None:
    return (STATE / "version").read_text().strip() if (STATE / "version").exists() else None


def load() -> None:
    STATE.mkdir(parents=True, exist_ok=True)
    (STATE / "version").write_text(f"{loaded_version() or installed_version()}\n")


def make_device_files(node: Node) -> None:
    """As on a real node, there are none until root has used the driver."""
    for gpu in node["gpus"]:
        device = Path(f"/dev/nvidia{gpu['minor']}")
        if "missing" not in gpu["faults"] and not device.exists() and os.geteuid() == 0:
            os.mknod(device, stat.S_IFCHR, os.makedev(NVIDIA_MAJOR, gpu["minor"]))
            device.chmod(0o666)


def show(node: Node) -> None:
    for gpu in node["gpus"]:
        if "missing" in gpu["faults"]:
            shutil.rmtree(directory(gpu), ignore_errors=True)
        else:
            _show_gpu(
                gpu, node["clique"], switched=bool(node["nvswitches"] or node["nvswitch_bridges"] or node["clique"])
            )


def _show_gpu(gpu: Node, clique: list[str] | None, *, switched: bool) -> None:
    if not directory(gpu).exists():
        (directory(gpu) / "processes").mkdir(parents=True)
        (directory(gpu) / "processes").chmod(0o1777)
        (directory(gpu) / "listeners").mkdir()
        stored = description.PATH.with_name(f"ecc-{gpu['minor']}")
        (directory(gpu) / "ecc_pending").symlink_to(stored)
        if not stored.exists():
            stored.write_text("1\n")
        reset(gpu)
        put(gpu, persistence=1, events=0, resets=0, powered_since=int(time.time()) - 86400)
    has = gpu["faults"].count
    put(
        gpu,
        uuid=gpu["uuid"],
        model=gpu["model"],
        serial=int(gpu["uuid"][-10:], 16),
        minor=gpu["minor"],
        lost=int(faults.off_the_bus(gpu)),
        hang=has("hang"),
        lanes=8 if has("narrow") else 16,
        wrong_sums=has("wrong-sums"),
        stuck=has("stuck"),
        ecc_uncorrected=2 * has("ecc"),
        remap_failed=has("remap"),
        recovery_action=min(has("recovery"), 1),
        nvlinks=(12 if "A100" in gpu["model"] else 18) * switched,
        fabric_health=1 if has("degraded") else 2,
        cluster=(clique or NO_CLIQUE)[0].replace("-", ""),
        clique=(clique or NO_CLIQUE)[1],
        nvlinks_down=2 * has("nvlink"),
        # Only from H100 on does NVML know of the fabric.
        fabric_state=(3 if (clique or FABRIC_TRAINED.exists()) and not has("fabric") else 1)
        * (switched and "A100" not in gpu["model"]),
        clock_events=0x48 if has("overheat") else 0x20 if has("throttle") else 0x1,
    )


def reset(gpu: Node) -> None:
    gpu["faults"] = [fault for fault in gpu["faults"] if fault not in faults.CURED_BY_RESET]
    count = int(get(gpu, "resets")) + 1 if (directory(gpu) / "resets").exists() else 0
    put(gpu, ecc=get(gpu, "ecc_pending"), compute_mode=0, accounting=0, locked_clocks=0)
    put(gpu, resets=count, powered_since=int(time.time()))


def visible(node: Node) -> list[Node]:
    """The GPUs that this process's cgroup lets it open."""
    return [gpu for gpu in node["gpus"] if os.access(f"/dev/nvidia{gpu['minor']}", os.R_OK)]


def attach(gpu: Node, memory_mb: int, pid: int | None = None) -> None:
    """Make this process one of the GPU's. In a container, `pid` is what the node calls it."""
    (directory(gpu) / "processes" / str(pid or os.getpid())).write_text(f"{memory_mb << 20} {int(time.time() * 1e6)}\n")


def raise_event(gpu: Node, kind: int, data: int = 0) -> None:
    """For those that wait in nvmlEventSetWait."""
    if directory(gpu).exists():
        put(gpu, event_type=kind, event_data=data, events=int(get(gpu, "events")) + 1)


def in_use(gpu: Node) -> bool:
    return any(Path("/proc", path.name, "exe").exists() for path in directory(gpu).glob("*/[0-9]*"))
