"""A stand-in for nvidia-imex. It reads its peers once, and fails unless this node is one of them."""

from __future__ import annotations

import sys
from pathlib import Path


def main(_: list[str]) -> int:
    peers = Path("/etc/nvidia-imex/nodes_config.cfg").read_text().split()
    if Path("/etc/lab/address").read_text() not in peers:
        print("this node's address is not in nodes_config.cfg", file=sys.stderr)
        return 1
    Path("/run/standins/imex-peers").write_text(" ".join(peers))
    return 0
