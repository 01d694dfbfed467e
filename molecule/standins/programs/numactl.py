"""A stand-in for numactl, since a lab node may not set a memory policy."""

from __future__ import annotations

import os
import sys
from typing import NoReturn


def main(arguments: list[str]) -> NoReturn:
    if arguments[0] not in ("-m", "--membind"):
        sys.exit(f"numactl: invalid option {arguments[0]}")
    os.execvpe(arguments[2], arguments[2:], {**os.environ, "STANDIN_MEMORY_NODES": arguments[1]})
