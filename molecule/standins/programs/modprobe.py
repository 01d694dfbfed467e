"""A stand-in for modprobe, which knows NVIDIA's modules."""

from __future__ import annotations

import sys

from .. import description, driver, kernel


def main(arguments: list[str]) -> int:
    node = description.load()
    if arguments != ["nvidia"] or not driver.installed_version():
        print(f"modprobe: FATAL: Module {arguments[0]} not found in directory /lib/modules", file=sys.stderr)
        return 1
    if kernel.NOUVEAU.exists():
        print("modprobe: ERROR: could not insert 'nvidia': No such device", file=sys.stderr)
        return 1
    driver.load()
    kernel.show(node)
    return 0
