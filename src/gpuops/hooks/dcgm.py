"""dcgmi. It talks to the node's one host engine, which the hooks never start or stop."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence

from .. import pci, programs
from ..errors import Failure


def call(*arguments: str, seconds: float) -> str:
    result = programs.attempt("dcgmi", *arguments, seconds=seconds)
    error = re.search(r"^Error: (.*)", result.output, re.MULTILINE)
    if result.status or error:
        raise Failure(f"dcgmi {arguments[0]}: {error[1] if error else result.complaint}")
    return result.output


def ids(addresses: Sequence[str], seconds: float) -> dict[int, str]:
    """DCGM's own numbers for these GPUs."""
    rows = re.findall(r"^\| (\d+) +\| Name:.*\n.*PCI Bus ID: (\S+)", call("discovery", "-l", seconds=seconds), re.M)
    known = {int(number): pci.address(address) for number, address in rows if pci.address(address) in addresses}
    if len(known) < len(addresses):
        raise Failure(f"DCGM does not list GPU {min(set(addresses) - set(known.values()))}")
    return known


def groups_named(listing: str, name: str) -> list[str]:
    rows = re.findall(r"Group ID +\| (\d+) .*\n.*Group Name +\| (\S+)", listing)
    return [group for group, its_name in rows if fnmatch.fnmatchcase(its_name, name)]
