"""Reads a host's name, addresses, operating system and cgroup version."""

from __future__ import annotations

import fcntl
import os
import re
import socket
import sys
from pathlib import Path
from typing import Any

from ._files import read_text

SIOCGIFADDR = 0x8915


def read() -> dict[str, Any]:
    return {
        "hostname": socket.gethostname().partition(".")[0],
        "addresses": local_addresses(read_text(Path("/proc/net/fib_trie"))),
        "default_address": _interface_address(default_interface(read_text(Path("/proc/net/route")))),
        "os": operating_system(read_text(Path("/etc/os-release"))),
        "architecture": os.uname().machine,
        "python": {"path": _python(), "version": f"{sys.version_info[0]}.{sys.version_info[1]}"},
        "systemd": Path("/run/systemd/system").is_dir(),
        "cgroup_version": 2 if Path("/sys/fs/cgroup/cgroup.controllers").exists() else 1,
    }


def _python() -> str:
    """The name without a minor version, where there is one, since that survives an upgrade."""
    usual = "/usr/bin/python3"
    return usual if os.path.realpath(usual) == os.path.realpath(sys.executable) else sys.executable


def operating_system(os_release: str) -> str:
    """Such as "debian 13" or "ubuntu 24.04"."""
    fields = dict(re.findall(r"""^(\w+)=["']?([^"'\r\n]*)""", os_release, re.MULTILINE))
    return f"{fields.get('ID', 'unknown')} {fields.get('VERSION_ID', fields.get('VERSION_CODENAME', ''))}".strip()


def local_addresses(fib_trie: str) -> list[str]:
    found = re.findall(r"-- ([\d.]+)\n(?: +/\d+ .*\n)*? +/32 host LOCAL", fib_trie)
    return [address for address in dict.fromkeys(found) if not address.startswith(("127.", "169.254."))]


def default_interface(routes: str) -> str | None:
    rows = [line.split() for line in routes.splitlines()[1:]]
    defaults = [(int(row[6]), row[0]) for row in rows if row[1] == row[7] == "00000000"]
    return min(defaults)[1] if defaults else None


def _interface_address(interface: str | None) -> str | None:
    if not interface:
        return None
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        try:
            return socket.inet_ntoa(fcntl.ioctl(handle, SIOCGIFADDR, interface.encode().ljust(40, b"\0"))[20:24])
        except OSError:
            return None
