"""Grafana, with its data source and dashboards. Our settings reach it as variables, so grafana.ini stays the site's."""

from __future__ import annotations

import re
import secrets
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import _apt, _files, _repository
from .._host import OUR_MARK, Host
from . import daemon

UNIT = "grafana-server.service"
DIRECTORY = Path("/etc/gpuops/grafana")
PASSWORD = DIRECTORY / "admin-password"
PACKAGE = "grafana"


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    if parameters["state"] == "absent":
        daemon.remove(host, UNIT, parameters["files"])
        # The password stays, as does Grafana's database, which it opens.
        host.file(DIRECTORY / "environment", None, secret=True)
        host.remove_tree(DIRECTORY / "dashboards")
        host.release_packages([PACKAGE])
        _repository.converge("Grafana", host, parameters)
        return
    daemon.refuse_the_sites(UNIT, "set gpuops_grafana_state=absent")
    _repository.converge("Grafana", host, parameters)
    if parameters["version_asked"] or not _apt.installed_versions([PACKAGE]):
        host.pinned_packages({PACKAGE: parameters["version"]}, restarts=UNIT)

    password = _files.read_text(PASSWORD).strip() or secrets.token_urlsafe(24)
    host.file(PASSWORD, f"{password}\n", mode=0o600, secret=True, save_original=False)
    environment = f'# {OUR_MARK.decode()}\nGF_SECURITY_ADMIN_PASSWORD="{password}"\n{parameters["environment"]}\n'
    host.file(DIRECTORY / "environment", environment, mode=0o600, secret=True, restarts=UNIT)
    for name, text in parameters["dashboards"].items():
        host.file(DIRECTORY / "dashboards" / name, text, save_original=False)
    host.files(parameters["files"])
    host.service(UNIT, lambda: _not_listening(environment))


def _not_listening(environment: str) -> str:
    """Not by HTTP, since the site may have switched to HTTPS. Grafana listens only once it has been provisioned."""
    server = dict(re.findall(r'^GF_SERVER_(\w+)="(.*)"$', environment, re.MULTILINE))
    try:
        if server.get("PROTOCOL") != "socket":
            socket.create_connection(
                (server.get("HTTP_ADDR") or "localhost", int(server.get("HTTP_PORT", 3000))), 5
            ).close()
    except (OSError, ValueError) as error:
        return f"it does not listen: {error}"
    return ""
