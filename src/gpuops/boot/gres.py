"""How Slurm numbers a booted node's GPUs: as those of the node that it is like, whatever its own PCI order."""

from __future__ import annotations

import re
from pathlib import Path

from .. import files
from ..shared import hostlist

FETCHED = Path("/run/slurm/conf/gres.conf")


def minors(node_name: str) -> list[int]:
    """Empty where Slurm detects the GPUs itself."""
    lines = re.findall(r"(?m)^NodeName=(\S+) Name=gpu .*?File=/dev/nvidia(\d+)\b", files.value(FETCHED))
    own = {names for names in {names for names, _ in lines} if node_name in hostlist.expand(names)}
    return [int(minor) for names, minor in lines if names in own]
