"""Grafana, with its data source and dashboards. Our settings reach it as variables, so grafana.ini stays the site's."""

from __future__ import annotations

import re
import secrets
import socket
from pathlib import Path

from ..._system import _files, _repository
from ..._system._commands import run
from ..._system._host import OUR_MARK, Component, Host
from ..._system._package_manager import Repository
from ..._system._packages import manager
from . import daemon

UNIT = "grafana-server.service"
DIRECTORY = Path("/etc/gpuops/grafana")
PASSWORD = DIRECTORY / "admin-password"
CERTIFICATE, KEY = DIRECTORY / "certificate.pem", DIRECTORY / "key.pem"
INI = Path("/etc/grafana/grafana.ini")
PACKAGE = USER = "grafana"


class Parameters(Component):
    repository: Repository
    version: str  # how it starts
    version_asked: bool  # replace another version that is installed
    environment: str
    dashboards: dict[str, str]


def converge(host: Host, parameters: Parameters) -> None:
    repository = _repository.Parameters(
        state=parameters["state"], vendor="Grafana", repository=parameters["repository"]
    )
    if parameters["state"] == "absent":
        daemon.remove(host, UNIT, parameters["files"])
        # The password stays, as does Grafana's database, which it opens.
        host.file(DIRECTORY / "environment", None, secret=True)
        host.remove_tree(DIRECTORY / "dashboards")
        host.release_packages([PACKAGE])
        _repository.converge(host, repository)
        return
    daemon.refuse_to_take_over(UNIT, "set gpuops_grafana_state=absent")
    _repository.converge(host, repository)
    if parameters["version_asked"] or not manager.installed_versions([PACKAGE]):
        host.pinned_packages({PACKAGE: parameters["version"]}, restarts=UNIT)

    password = _files.read_text(PASSWORD).strip() or secrets.token_urlsafe(24)
    host.file(PASSWORD, f"{password}\n", mode=0o600, secret=True, save_original=False)
    ours = {"SECURITY_ADMIN_PASSWORD": password, **_against_clear_text(host, parameters["environment"])}
    lines = [f"# {OUR_MARK.decode()}", *(f'GF_{name}="{value}"' for name, value in ours.items())]
    environment = "\n".join([*lines, parameters["environment"], ""])
    host.file(DIRECTORY / "environment", environment, mode=0o600, secret=True, restarts=UNIT)
    for name, text in parameters["dashboards"].items():
        host.file(DIRECTORY / "dashboards" / name, text, save_original=False)
    host.files(parameters["files"])
    host.service(UNIT, lambda: _not_listening(environment))


def _server_settings(environment: str) -> dict[str, str]:
    """Those of grafana.ini, and the variables that replace them."""
    section = re.search(r"(?ms)^\[server\](.*?)(?=^\[|\Z)", _files.read_text(INI))
    in_file = re.findall(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(\S+)", section[1] if section else "")
    variables = re.findall(r'(?m)^GF_SERVER_(\w+)="(.*)"$', environment)
    return {name.upper(): value for name, value in (*in_file, *variables)}


def _against_clear_text(host: Host, environment: str) -> dict[str, str]:
    """HTTPS; or, if the site asks for HTTP and names no address, loopback."""
    server = _server_settings(environment)
    if server.get("PROTOCOL") in ("http", "socket"):
        return {} if server.get("HTTP_ADDR") else {"SERVER_HTTP_ADDR": "127.0.0.1"}
    protocol = {"SERVER_PROTOCOL": server.get("PROTOCOL", "https")}
    if server.get("CERT_FILE"):
        return protocol
    if not (CERTIFICATE.exists() and KEY.exists()):
        _make_certificate(host)
    return {**protocol, "SERVER_CERT_FILE": str(CERTIFICATE), "SERVER_CERT_KEY": str(KEY)}


def _make_certificate(host: Host) -> None:
    host.packages(["openssl"])
    if host.check_mode:
        for path in (KEY, CERTIFICATE):
            host.intend(f"write {path}")
        return
    name = socket.gethostname()
    made = run(
        *("openssl", "req", "-x509", "-nodes", "-days", "3650", "-subj", f"/CN={name[:64]}", "-keyout", "-"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-addext", f"subjectAltName=DNS:{name}"),
    )
    key, begin, certificate = made.partition("-----BEGIN CERTIFICATE-----")
    host.file(KEY, key, mode=0o400, owner=USER, secret=True, save_original=False, restarts=UNIT)
    host.file(CERTIFICATE, begin + certificate, save_original=False)


def _not_listening(environment: str) -> str:
    """Grafana listens only once it has been provisioned."""
    server = _server_settings(environment)
    try:
        if server.get("PROTOCOL") != "socket":
            socket.create_connection(
                (server.get("HTTP_ADDR") or "localhost", int(server.get("HTTP_PORT", 3000))), 5
            ).close()
    except (OSError, ValueError) as error:
        return f"it does not listen: {error}"
    return ""
