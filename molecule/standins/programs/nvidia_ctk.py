"""A stand-in for nvidia-ctk: cdi generate. The device that it describes only sets a variable."""

from __future__ import annotations

import json
from pathlib import Path

from .. import options


def main(arguments: list[str]) -> int:
    if arguments[:2] != ["cdi", "generate"]:
        return 3
    output = Path(options.parse(arguments[2:], "", ["output="], status=1)["output"])
    device = {"name": "all", "containerEdits": {"env": ["NVIDIA_VISIBLE_DEVICES=void"]}}
    output.parent.mkdir(exist_ok=True)
    output.write_text(json.dumps({"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": [device]}))
    return 0
