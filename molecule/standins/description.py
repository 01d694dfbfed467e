"""The one description of a simulated node, from which every stand-in takes its answers."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

Node = dict[str, Any]

PATH = Path("/etc/lab/node.json")
H100 = "NVIDIA H100 80GB HBM3"
DRIVER_VERSION = "580.82.07"
GPU_BUSES = (0x18, 0x2A, 0x3A, 0x9B, 0xAB, 0xBA, 0xCA, 0xDB)
NVSWITCH_BUSES = (0x05, 0x06, 0x07, 0x08)
SHUFFLED_MINORS = (2, 3, 0, 1, 7, 6, 5, 4)


def gpu_uuid(node_name: str, index: int) -> str:
    import uuid

    return f"GPU-{uuid.uuid5(uuid.NAMESPACE_DNS, f'{GPU_BUSES[index]}.{node_name}')}"


def describe(name: str, gpus: int, model: str, shuffled_minors: bool, driver: str) -> Node:
    minors = [minor for minor in SHUFFLED_MINORS if minor < gpus] if shuffled_minors else range(gpus)
    return {
        "driver": driver,  # that the machine comes with: "provider", "nouveau" or "none"
        "gpus": [
            {"pci": f"0000:{bus:02x}:00.0", "minor": minor, "model": model, "uuid": gpu_uuid(name, index), "faults": []}
            for index, (bus, minor) in enumerate(zip(GPU_BUSES, minors))
        ],
        "nvswitches": [f"0000:{bus:02x}:00.0" for bus in NVSWITCH_BUSES] if gpus == 8 else [],
        # The last one has no cable, as on most real nodes.
        "ports": [{"name": f"mlx5_{n}", "cabled": n < 2, "downs": 4, "faults": []} for n in range(3 if gpus else 0)],
    }


def load() -> Node:
    return dict(json.loads(PATH.read_text()))


def save(node: Node) -> None:
    staged = PATH.with_suffix(".new")
    staged.write_text(json.dumps(node, indent=1))
    staged.replace(PATH)
