"""What a provider's support asks for, in one archive. It is a list of what goes in, so no secret does."""

from __future__ import annotations

import io
import json
import os
import re
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .. import __version__, files, paths, pci, programs
from ..errors import BadInput
from . import device, fabric, nvml
from .check import Check

FORMAT = 1
SECONDS = 60
COMMANDS = {
    "nvidia-smi.txt": ("nvidia-smi", "-q"),
    "nvlink-errors.txt": ("nvidia-smi", "nvlink", "-e"),
    "topology.txt": ("nvidia-smi", "topo", "-m"),
    "lspci.txt": ("lspci", "-nnvv", "-d", "10de:"),
    "packages.txt": ("dpkg-query", "--show", "*nvidia*", "*gpu-manager*", "*slurm*", "*ibverbs*", "*nccl*"),
    # Over all boots that the journal has, since the usual cure is a reboot.
    "kernel.txt": (
        "journalctl",
        "--no-pager",
        "--output=short-iso",
        "--lines=5000",
        "_TRANSPORT=kernel",
        "--grep=NVRM|nvidia|mlx5|AER|pcieport|EDAC|mce:",
    ),
}
MACHINE = ("sys_vendor", "product_name", "product_serial", "product_uuid", "board_serial", "bios_version")
# Their command lines are the users' own.
_PROCESSES = re.compile(r"(?m)^    (?:Accounted )?Processes\b.*\n(?:     .*\n)*")


def write(path: Path, check: Check, health: dict[str, Any], xids: list[dict[str, Any]]) -> None:
    contents = {"health.json": _json(health), "node.json": _json(_node(check, xids)), **dict(_outputs())}
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from error
    with open(descriptor, "wb") as file, tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, text in contents.items():
            entry, data = tarfile.TarInfo(f"{path.name.partition('.tar')[0]}/{name}"), text.encode(errors="replace")
            entry.size, entry.mtime = len(data), int(time.time())
            archive.addfile(entry, io.BytesIO(data))


def _json(content: Any) -> str:
    return json.dumps(content, indent=1) + "\n"


def _node(check: Check, xids: list[dict[str, Any]]) -> dict[str, Any]:
    answers = nvml.ask(lambda gpu, _: device.identity(gpu), list(check.answers.values), check.settings.deadline_seconds)
    gpus = {
        address: {
            "index": check.gpu(address).number,
            # A GPU that no longer answers is the one that matters.
            "uuid": check.recorded.get(address, {}).get("uuid"),
            **answers.values.get(address, {}),
            "pcie_errors": _values(pci.DEVICES / address, "aer_dev_*"),
        }
        for address in check.expected
    }
    ports = {
        f"{port.parts[-3]}:{port.name}": {
            **_values(port.parents[1], "fw_ver", "board_id", "node_guid"),
            **_values(port, "state", "rate", "counters/*", "hw_counters/*"),
        }
        for port in sorted(fabric.DEVICES.glob("*/ports/*"))
    }
    return {
        "format": FORMAT,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "host": os.uname().nodename,
        "machine": _values(Path("/sys/class/dmi/id"), *MACHINE),
        "versions": {"gpuops": __version__, "kernel": os.uname().release, "driver": check.answers.driver},
        "gpus": gpus,
        "xids": xids,
        "ports": ports,
        "incidents": files.load_or_empty(paths.STATE / "incidents.json").get("incidents", []),
        "drains": files.load_or_empty(paths.STATE / "drains.json").get("events", []),
    }


def _values(directory: Path, *patterns: str) -> dict[str, str]:
    return {path.name: files.value(path) for pattern in patterns for path in sorted(directory.glob(pattern))}


def _outputs() -> Iterator[tuple[str, str]]:
    """A program that is missing or hangs leaves its complaint instead."""
    for name, command in COMMANDS.items():
        yield name, _PROCESSES.sub("", programs.attempt(*command, seconds=SECONDS).output)
    for report in sorted((paths.LOGS / "dcgm-diag").glob("*"), key=lambda path: path.stat().st_mtime)[-3:]:
        yield f"dcgm-diag/{report.name}", files.value(report)
