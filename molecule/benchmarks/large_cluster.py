"""A made-up cluster of unlike nodes: its inventory, and the records that runs of site would have left."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple


class Kind(NamedTuple):
    prefix: str
    share: int  # of sixteen
    model: str
    gpus: int
    cores: int
    memory_mb: int

    @property
    def group(self) -> str:
        return self.prefix.rstrip("-")


KINDS = (
    Kind("h100-", 8, "NVIDIA H100 80GB HBM3", 8, 56, 2_060_000),
    Kind("b200-", 3, "NVIDIA B200", 8, 64, 3_090_000),
    Kind("a100-", 2, "NVIDIA A100-SXM4-80GB", 4, 32, 1_030_000),
    Kind("l40s-", 2, "NVIDIA L40S", 2, 16, 515_000),
    Kind("cpu", 1, "", 0, 96, 773_000),
)
GROUP_VARIABLES: dict[str, dict[str, Any]] = {
    "all": {
        "gpuops_slurm_conf": {"MaxArraySize": 10001},
        "gpuops_slurm_partitions": {"train": {"groups": ["h100", "b200"]}, "rest": {"groups": ["a100", "l40s", "cpu"]}},
        "gpuops_slurm_features": {"nvlink": ["h100", "b200", "a100"]},
        "gpuops_monitoring_interval": 60,
    },
    "h100": {"gpuops_slurm_node": {"CoreSpecCount": 4, "Weight": 10}, "gpuops_hooks_diag_after_failure": 1},
    "cpu": {"gpuops_memory_margin_percent": 10},
}


def nodes(count: int) -> dict[str, Kind]:
    pattern = [kind for kind in KINDS for _ in range(kind.share)]
    return {f"{(kind := pattern[number % len(pattern)]).prefix}{number:04}": kind for number in range(count)}


def record(name: str, kind: Kind, number: int, slurm_version: str) -> dict[str, Any]:
    """On loopback, where nothing answers. One node in seven has its minors in another order."""
    gpus = [
        {
            "pci": f"0000:{0x18 + 0x10 * index:02x}:00.0",
            "minor": index ^ (number % 7 == 0),
            "model": kind.model,
            "uuid": f"GPU-{number:08x}-0000-0000-0000-{index:012x}",
            "cores": [first := kind.cores * (2 * index // kind.gpus), first + kind.cores - 1],
        }
        for index in range(kind.gpus)
    ]
    return {
        "format": 1,
        "hostname": name,
        "address": f"127.1.{number // 250}.{number % 250 + 1}",
        "slurm_version": slurm_version,
        "cpu": {"sockets": 2, "cores_per_socket": kind.cores, "threads_per_core": 2},
        "memory_mb": kind.memory_mb + number % 97,
        "gpus": gpus,
        "ports": [{"name": f"mlx5_{index}:1", "rate": 400.0} for index in range(kind.gpus)],
        "slurm_can_detect": False,
        "tcpxo": False,
    }


def write(directory: Path, count: int, head_line: str, slurm_version: str) -> None:
    """hosts.ini, group_vars and nodes/."""
    everyone = nodes(count)
    lines = ["[slurm_head]", head_line, "[slurm_compute:children]", *(kind.group for kind in KINDS)]
    for kind in KINDS:
        lines += [f"[{kind.group}]", *(name for name in everyone if everyone[name] is kind)]
    for name in ("group_vars", "nodes"):
        (directory / name).mkdir(parents=True)
    (directory / "hosts.ini").write_text("\n".join(lines) + "\n")
    for group, variables in GROUP_VARIABLES.items():
        (directory / f"group_vars/{group}.json").write_text(json.dumps(variables))
    for number, (name, kind) in enumerate(everyone.items()):
        (directory / f"nodes/{name}.json").write_text(json.dumps(record(name, kind, number, slurm_version), indent=1))
