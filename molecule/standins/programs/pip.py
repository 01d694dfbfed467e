"""A stand-in for installing TensorRT-LLM. It leaves a note in the container."""

from __future__ import annotations

import sys
from pathlib import Path


def main(arguments: list[str]) -> int:
    if arguments[0] != "install" or not (source := Path(arguments[-1]).resolve()).exists():
        sys.exit(f"ERROR: {arguments[-1]} is not a valid requirement")
    with Path("/etc/environment").open("a") as variables:
        variables.write(f"STANDIN_INSTALLED={source}\n")
    return 0
