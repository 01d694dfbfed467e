"""Opens a server's port on the cluster address, to the cluster's own hosts only."""

from __future__ import annotations

import inspect
import socket
from pathlib import Path
from typing import TypedDict

from ..._system._host import OUR_MARK, Host
from . import daemon, gate_program

LOOPBACK = "127.0.0.1"
ALLOWED = Path(gate_program.ALLOWED)
HEADING = f"# {OUR_MARK.decode()}; edits are overwritten.\n"
UNIT = """\
[Unit]
Description=Port {port}, for the cluster's own hosts
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=/usr/bin/python3 -I {program} {address} {port}
User=nobody
NoNewPrivileges=yes
Restart=always
RestartSec=5
LogRateLimitIntervalSec=60
LogRateLimitBurst=10

[Install]
WantedBy=multi-user.target
"""


class Port(TypedDict):
    address: str  # HOST:PORT
    allow: list[str]  # addresses and networks
    allow_host: str | None


def behind(address: str) -> str:
    """Where the server itself listens."""
    return f"{LOOPBACK}:{address.rpartition(':')[2]}"


def _parts(address: str) -> tuple[str, Path, Path]:
    unit = f"gpuops-gate-{address.rpartition(':')[2]}.service"
    return unit, Path("/etc/systemd/system", unit), Path("/usr/local/lib/gpuops", unit).with_suffix(".py")


def open_port(host: Host, port: Port, path: str) -> None:
    """`path` is a page that the server has."""
    address, _, number = port["address"].rpartition(":")
    if address == LOOPBACK:
        return
    unit, unit_file, program = _parts(port["address"])
    allowed = [*port["allow"], *_addresses_of(host, port["allow_host"])]
    host.file(ALLOWED, HEADING + "".join(f"{word}\n" for item in allowed for word in item.replace(",", " ").split()))
    host.file(program, HEADING + inspect.getsource(gate_program), restarts=unit)
    host.file(unit_file, HEADING + UNIT.format(program=program, address=address, port=number), restarts=unit)
    host.service(unit, daemon.page_problem(port["address"], path))


def _addresses_of(host: Host, name: str | None) -> list[str]:
    try:
        return sorted(socket.gethostbyname_ex(name)[2]) if name else []
    except OSError as error:
        host.warnings.append(f"{name} cannot be looked up ({error}); put its address into gpuops_firewall_allow")
        return []


def close_port(host: Host, port: Port) -> None:
    unit, unit_file, program = _parts(port["address"])
    if unit_file.exists():
        host.disable(unit)
        host.file(program, None)
        host.files([{"path": str(unit_file)}], present=False)
        if not any(other != unit_file for other in unit_file.parent.glob("gpuops-gate-*.service")):
            host.file(ALLOWED, None)
