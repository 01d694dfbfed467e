"""A stand-in for modprobe, which knows NVIDIA's modules and TCPXO's."""

from __future__ import annotations

import sys

from .. import a3mega, description, driver, kernel


def main(arguments: list[str]) -> int:
    node = description.load()
    if arguments == ["--dry-run", "import-helper"] and a3mega.HELPER_MODULE.exists():
        return 0
    if arguments == ["import-helper"] and a3mega.load_helper():
        return 0
    if arguments != ["nvidia"] or not driver.installed_version():
        print(f"modprobe: FATAL: Module {arguments[-1]} not found in directory /lib/modules", file=sys.stderr)
        return 1
    if kernel.NOUVEAU.exists():
        print("modprobe: ERROR: could not insert 'nvidia': No such device", file=sys.stderr)
        return 1
    driver.load()
    kernel.show(node)
    return 0
