"""Reads a host's name, addresses, operating system and cgroup version."""

from __future__ import annotations

import json
import os
import re
import socket
import sys
from pathlib import Path
from typing import Any, TypedDict

from ._commands import attempt
from ._files import read_text


class Platform(TypedDict):
    hostname: str
    addresses: list[str]
    default_address: str | None
    os: str
    architecture: str
    python: dict[str, str]  # its path and version
    systemd: bool
    cgroup_version: int


def read() -> Platform:
    addresses = {link["ifname"]: [entry["local"] for entry in link["addr_info"]] for link in _ip("address") if link}
    routes = sorted(_ip("route", "show", "default"), key=lambda route: route.get("metric", 0))
    devices = (route.get("nexthops", [route])[0].get("dev") for route in routes)
    return {
        "hostname": socket.gethostname().partition(".")[0],
        "addresses": [own for its in addresses.values() for own in its if not own.startswith(("127.", "169.254."))],
        "default_address": next((addresses[device][0] for device in devices if addresses.get(device)), None),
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


def _ip(*what: str) -> list[dict[str, Any]]:
    """Empty in an image that has no iproute2."""
    return list(json.loads(attempt("ip", "-json", "-4", *what).stdout or "[]"))
