"""Runs a real program of infiniband-diags against ibsim, which shows it one adapter: the one that -C names."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import NoReturn

from .. import description


def main(arguments: list[str]) -> NoReturn:
    node, adapter, real = description.load(), "mlx5_0", Path("/usr/sbin", Path(sys.argv[0]).name)
    if not real.exists():
        sys.exit(127)
    if "-C" in arguments:
        adapter, arguments[at] = arguments[at := arguments.index("-C") + 1], "ibsim0"
    os.chdir("/run/standins")  # it makes a directory of its own
    os.execve(
        "/usr/bin/ibsim-run", ["ibsim-run", str(real), *arguments], {"SIM_HOST": f"{node['on_fabric']} {adapter}"}
    )
