"""Runs the real ibsim on the lab's fabric. Odd nodes share their leaves, and so do even ones."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NoReturn

from .. import description, fabric

NET = Path("/run/standins/fabric.net")


def main(_: list[str]) -> NoReturn:
    node = description.load()
    groups = [[*(f"gpu{number:02}" for number in range(first, 65, 2)), f"img{3 - first}"] for first in (1, 2)]
    swapped = [(node["on_fabric"], rail) for rail, port in enumerate(node["ports"]) if "ib-swap" in port["faults"]]
    NET.write_text(fabric.net_file(groups, description.RAILS, swapped))
    os.execv("/usr/bin/ibsim", ["ibsim", "-s", "-n", str(NET)])
