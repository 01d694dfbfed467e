"""The one description of a simulated node, from which every stand-in takes its answers."""

from __future__ import annotations

import json
import uuid
from pathlib import Path
from typing import Any

Node = dict[str, Any]

PATH = Path("/etc/lab/node.json")
H100 = "NVIDIA H100 80GB HBM3"
GPU_BUSES = (0x18, 0x2A, 0x3A, 0x9B, 0xAB, 0xBA, 0xCA, 0xDB)
NVSWITCH_BUSES = (0x05, 0x06, 0x07, 0x08)
SHUFFLED_MINORS = (2, 3, 0, 1, 7, 6, 5, 4)


def describe(name: str, gpus: int, model: str, shuffled_minors: bool) -> Node:
    minors = [minor for minor in SHUFFLED_MINORS if minor < gpus] if shuffled_minors else range(gpus)
    return {
        "gpus": [
            {
                "pci": f"0000:{bus:02x}:00.0",
                "minor": minor,
                "model": model,
                "uuid": f"GPU-{uuid.uuid5(uuid.NAMESPACE_DNS, f'{bus}.{name}')}",
                "faults": [],
            }
            for bus, minor in zip(GPU_BUSES, minors)
        ],
        "nvswitches": [f"0000:{bus:02x}:00.0" for bus in NVSWITCH_BUSES] if gpus == 8 else [],
    }


def load() -> Node:
    return dict(json.loads(PATH.read_text()))


def save(node: Node) -> None:
    PATH.write_text(json.dumps(node, indent=1))
