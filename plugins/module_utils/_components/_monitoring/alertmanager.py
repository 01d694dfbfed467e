"""Alertmanager."""

from __future__ import annotations

import re
import secrets
from pathlib import Path
from typing import Any

from ..._system import _files
from ..._system._commands import run
from ..._system._host import Component, Host
from . import daemon

DIRECTORY = Path("/etc/gpuops/alertmanager")
FILE = "alertmanager.yml"
PASSWORD, WEB = DIRECTORY / "password", DIRECTORY / "web.yml"


class Parameters(Component):
    address: str
    unit: str
    user: str
    configuration: str


def converge(host: Host, parameters: Parameters) -> None:
    unit = parameters["unit"]
    if parameters["state"] == "absent":
        daemon.remove(host, unit, parameters["files"])
        host.remove_tree(DIRECTORY)
        return
    daemon.refuse_to_take_over(unit, "set gpuops_alertmanager_state=absent")
    host.packages(parameters["packages"])
    host.system_user(parameters["user"])
    private = {"mode": 0o400, "owner": parameters["user"], "secret": True}
    daemon.configure(
        host, DIRECTORY, {FILE: parameters["configuration"]}, ("amtool", "check-config", FILE), unit, **private
    )
    password = _require_password(host, unit, parameters["user"])
    host.files(parameters["files"])
    daemon.run_or_reload(host, unit, f"admin:{password}@{parameters['address']}", "alertmanager")


def _require_password(host: Host, unit: str, user: str) -> str:
    """Or everyone who can log in to this host could silence alerts."""
    password = _files.read_text(PASSWORD).strip() or secrets.token_urlsafe(24)
    private: dict[str, Any] = {"mode": 0o400, "secret": True, "save_original": False}
    host.file(PASSWORD, password, owner="prometheus", **private)
    known = re.search(r"admin: (\S+)", _files.read_text(WEB))
    # It takes only bcrypt, which Python lacks, and the C library has.
    salt = known[1] if known else f"$2b$10${secrets.token_hex(11)}"
    hashed = run("perl", "-e", "print crypt(<STDIN>, $ARGV[0])", salt, stdin=password)
    host.file(WEB, f"basic_auth_users:\n  admin: {hashed}\n", owner=user, restarts=unit, **private)
    return password
