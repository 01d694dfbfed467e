"""Runs inside a job and prints, as one line of JSON, what the job can see. Arguments: names to look up."""

from __future__ import annotations

import errno
import json
import os
import re
import resource
import socket
import subprocess
import sys
from pathlib import Path


def can_open(device: Path) -> bool:
    """Only a refusal counts: any other error comes from the driver, and so from behind the cgroup."""
    try:
        os.close(os.open(device, os.O_RDWR))
    except OSError as error:
        return error.errno not in (errno.EPERM, errno.EACCES)
    return True


def output(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=30, check=False).stdout
    except FileNotFoundError:
        return None


def memory_limit_mb() -> int | None:
    limits = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            directory = Path("/sys/fs/cgroup", controllers, group.lstrip("/"))
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            files = [parent / name for parent in (directory, *directory.parents)]
            limits += [file.read_text().strip() for file in files if file.exists()]
    return min((int(limit) >> 20 for limit in limits if limit.isdecimal() and int(limit) < 1 << 60), default=None)


def address(name: str) -> str | None:
    try:
        return socket.gethostbyname(name)
    except OSError:
        return None


def main() -> None:
    devices = [path for path in Path("/dev").glob("nvidia*") if path.name[6:].isdecimal()]
    listing = output("nvidia-smi", "-L")
    logind = ("org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager")
    report = {
        "node": os.environ["SLURMD_NODENAME"],
        "slurm_gpus": [int(index) for index in re.findall(r"\d+", os.environ.get("SLURM_STEP_GPUS", ""))],
        "open_minors": sorted(int(path.name[6:]) for path in devices if can_open(path)),
        "uuids": None if listing is None else re.findall(r"UUID: (GPU-[0-9a-f-]+)", listing),
        "cpus": int(os.environ["SLURM_CPUS_ON_NODE"]),
        "usable_cpus": len(os.sched_getaffinity(0)),
        "memory_limit_mb": memory_limit_mb(),
        "memlock": resource.getrlimit(resource.RLIMIT_MEMLOCK)[0],
        "remove_ipc": "true" in (output("busctl", "get-property", *logind, "RemoveIPC") or ""),
        "data_nics": re.findall("[^,]+", os.environ.get("NCCL_FASTRAK_IFNAME", "")),
        "addresses": {name: address(name) for name in (socket.gethostname(), *sys.argv[1:])},
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
