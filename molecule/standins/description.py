"""The one description of a simulated node, from which every stand-in takes its answers."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

Node = dict[str, Any]

PATH = Path("/etc/lab/node.json")
H100 = "NVIDIA H100 80GB HBM3"
DRIVER_VERSION, OLD_DRIVER_VERSION = "580.178.04", "590.48.01"
# By a word of the model's name, from the README of NVIDIA/open-gpu-kernel-modules.
DEVICE_IDS = {
    "V100": "0x1db5",
    "A100": "0x20b2",
    "H100": "0x2330",
    "H200": "0x2335",
    "B200": "0x2901",
    "B300": "0x3182",
}
GPU_BUSES = (0x18, 0x2A, 0x3A, 0x9B, 0xAB, 0xBA, 0xCA, 0xDB)
NVSWITCH_BUSES = (0x01, 0x02, 0x03, 0x04)
DATA_NIC_BUSES = (0x06, 0x07, 0x0D, 0x0E, 0x86, 0x87, 0x8D, 0x8E)
RAILS = 4
SHUFFLED_MINORS = (2, 3, 0, 1, 7, 6, 5, 4)


def gpu_uuid(node_name: str, index: int) -> str:
    import uuid

    return f"GPU-{uuid.uuid5(uuid.NAMESPACE_DNS, f'{GPU_BUSES[index]}.{node_name}')}"


def a3mega(*, shuffled: bool) -> Node:
    """On a shuffled node the NICs' names say nothing of their places."""
    places = ["0000:00:0c.0", *(f"0000:{bus:02x}:00.0" for bus in DATA_NIC_BUSES)]
    names = [f"eth{n}" for n in (5, 9, 2, 7, 1, 8, 3, 6, 4)] if shuffled else ["enp0s12"]
    names += [f"enp{bus}s0" for bus in DATA_NIC_BUSES]
    return {
        "nics": [{"pci": place, "name": name} for place, name in zip(places, names)],
        "apertures": [f"0000:{bus:02x}:01.0" for bus in DATA_NIC_BUSES],
        "rxdm_seconds": 2,
        "faults": [],
    }


def describe(name: str, gpus: int, model: str, shuffled_minors: bool, driver: str, profile: str) -> Node:
    minors = [minor for minor in SHUFFLED_MINORS if minor < gpus] if shuffled_minors else range(gpus)
    device = next(device for word, device in DEVICE_IDS.items() if word in model)
    # From HGX B200 on, the NVSwitches are not on the PCI bus. A ConnectX card manages them.
    on_bus = gpus == 8 and device < DEVICE_IDS["B200"]
    rails = RAILS if profile == "fabric" else 2
    return {
        "device_id": device,
        "nvswitch_bridges": [f"0000:05:00.{n}" for n in range(4)] if gpus == 8 and not on_bus else [],
        "driver": driver,  # that the machine comes with: "provider", "canonical", "nouveau" or "none"
        "gpus": [
            {"pci": f"0000:{bus:02x}:00.0", "minor": minor, "model": model, "uuid": gpu_uuid(name, index), "faults": []}
            for index, (bus, minor) in enumerate(zip(GPU_BUSES, minors))
        ],
        "a3mega": a3mega(shuffled=shuffled_minors) if profile == "a3mega" else None,
        "nvswitches": [f"0000:{bus:02x}:00.0" for bus in NVSWITCH_BUSES] if on_bus else [],
        # The last one has no cable, as on most real nodes.
        "ports": [
            {"name": f"mlx5_{n}", "cabled": n < rails, "downs": 4, "faults": []}
            for n in range((rails + 1) * bool(gpus))
        ],
        "on_fabric": name if profile == "fabric" else None,
        "clique": None,  # in an NVLink rack: the cluster UUID and the clique id
    }


def load() -> Node:
    return dict(json.loads(PATH.read_text()))


def save(node: Node) -> None:
    staged = PATH.with_suffix(".new")
    staged.write_text(json.dumps(node, indent=1))
    staged.replace(PATH)
