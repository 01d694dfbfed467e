"""Node records: the last known hardware of every host, kept on the head as one JSON file each."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict, cast
from urllib.parse import quote

from .._shared.errors import Failure
from .._shared.placement import Leaf
from .._system._hardware import Cpu, Gpu, Port
from .._system._host import STATE_DIRECTORY, Host


class Record(TypedDict, total=False):
    """Keys that a later release has added are kept."""

    format: int
    hostname: str
    address: str
    slurm_version: str
    cpu: Cpu
    memory_mb: int
    gpus: list[Gpu]
    ports: list[Port]
    adapters: list[str]  # the models of its RDMA adapters
    leaves: dict[str, Leaf]  # by rail
    clique: str  # its NVLink domain
    slurm_can_detect: bool
    tcpxo: bool
    overrides: dict[str, Any]  # the settings that a site's own play has given the host
    like: str  # for a booted node, the host whose hardware it has


FORMAT = 1
DIRECTORY = STATE_DIRECTORY / "nodes"
MAX_BYTES = 1 << 20
_SHAPE = {"hostname": str, "address": str, "slurm_version": str, "cpu": dict, "memory_mb": int, "gpus": list}
_CPU_KEYS = ("sockets", "cores_per_socket", "threads_per_core")
_GPU_SHAPE: dict[str, Any] = {
    "pci": str,
    "minor": int,
    "model": (str, type(None)),
    "uuid": (str, type(None)),
    "cores": (list, type(None)),
}


def path_of(inventory_name: str, directory: Path = DIRECTORY) -> Path:
    return directory / f"{quote(inventory_name, safe='')}.json"


def load(inventory_names: Iterable[str], directory: Path = DIRECTORY) -> dict[str, Record]:
    paths = {name: path_of(name, directory) for name in inventory_names}
    return {name: _parse(path) for name, path in paths.items() if path.exists()}


def _parse(path: Path) -> Record:
    advice = "Repair it, or remove it and run site on that host."
    if path.stat().st_size > MAX_BYTES:
        raise Failure(f"the node record {path} is larger than {MAX_BYTES} bytes. {advice}")
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Failure(f"the node record {path} is not JSON: {error}. {advice}") from error
    if isinstance(record, dict) and isinstance(record.get("format"), int) and record["format"] > FORMAT:
        raise Failure(f"the node record {path} was written by a later gpuops.slurm; upgrade the collection")
    wrong = _misshapen(record, {"format": int, **_SHAPE}) or _misshapen(record["cpu"], dict.fromkeys(_CPU_KEYS, int))
    wrong = wrong or next(filter(None, (_misshapen(gpu, _GPU_SHAPE) for gpu in record["gpus"])), "")
    if wrong:
        raise Failure(f"the node record {path} has no valid {wrong!r}. {advice}")
    return cast(Record, record)


def _misshapen(value: object, shape: Mapping[str, Any]) -> str:
    fields = value if isinstance(value, dict) else {}
    return next((key for key, kind in shape.items() if not isinstance(fields.get(key, ...), kind)), "")


def save(host: Host, records: Mapping[str, Record], directory: Path = DIRECTORY) -> None:
    for name, record in records.items():
        text = json.dumps(record, indent=1, sort_keys=True) + "\n"
        host.file(path_of(name, directory), text, mode=0o600 if "overrides" in record else 0o644, save_original=False)


def forget(host: Host, inventory_names: Iterable[str]) -> None:
    for name in inventory_names:
        host.file(path_of(name), None, save_original=False)
