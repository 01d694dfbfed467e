"""Breaks and repairs the simulated hardware of the node that it runs on."""

from __future__ import annotations

import sys

from . import description, kernel

KINDS = {
    "lost": "the GPU falls off the bus, but stays listed",
    "missing": "the GPU is gone altogether, as after a reboot",
    "clear": "repairs the whole node",
}


def main() -> None:
    kind, index = sys.argv[1], int(sys.argv[2])
    node = description.load()
    if kind == "clear":
        for gpu in node["gpus"]:
            gpu["faults"] = []
    elif 0 <= index < len(node["gpus"]):
        node["gpus"][index]["faults"].append(kind)
    else:
        print(f"this node has {len(node['gpus'])} GPUs, so no GPU {index}", file=sys.stderr)
        sys.exit(2)
    description.save(node)
    kernel.show(node)
