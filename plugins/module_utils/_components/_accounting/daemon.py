"""slurmdbd."""

from __future__ import annotations

import socket
import time

from ..._shared.errors import Failure
from ..._system import _lock, _systemd
from ..._system._commands import attempt, last_lines, run, wait_for
from ..._system._host import Component, Host
from .. import _backup
from .._slurm.install import Installation, install
from .database import CONFIGURATION, Database, converge_server

UNIT = "slurmdbd.service"
PORT = 6819


class Parameters(Component):
    slurm: Installation
    user: str
    configuration: str
    password: str | None  # of a database on another host
    tuning: dict[str, str]
    client_packages: list[str]


def converge(host: Host, parameters: Parameters) -> None:
    if parameters["state"] == "absent":
        host.disable(UNIT)
        host.files(parameters["files"], present=False)
        host.file(CONFIGURATION, None, secret=True, save_original=False)
        return
    outside = parameters["password"]
    text = parameters["configuration"] + (f"StoragePass={outside}\n" if outside else "")
    database = Database(text)
    if outside:
        host.packages(parameters["client_packages"])
        if not (host.check_mode and host.changes) and (problem := database.problem()):
            raise Failure(f"gpuops_accounting_database cannot be used: {problem}")
    else:
        converge_server(host, database, parameters["packages"], parameters["tuning"])
    if not (host.check_mode and host.changes):
        database.refuse_snapshot_isolation()
    database.create(host)
    install(host, parameters["slurm"], ["/var/log/slurm"], parameters["user"])
    host.file(CONFIGURATION, text, mode=0o600, owner=parameters["user"], restarts=UNIT, secret=True)
    host.files(parameters["files"])
    _adopt_backup(host, database)
    start(host)


def _adopt_backup(host: Host, database: Database) -> None:
    dump = _backup.PENDING / _backup.DATABASE
    if not dump.exists():
        return
    # An outside database has outlived the head, and is newer than any backup.
    if (database.local or not database.has_tables()) and host.intend("restore the accounting database"):
        attempt("systemctl", "stop", UNIT, timeout=_systemd.START_SECONDS)
        database.load(dump)
    if not host.check_mode:
        dump.unlink()


def start(host: Host) -> None:
    """A new release converts the database first, which can take hours, and must be neither hurried nor restarted."""
    state = host.enable(UNIT)
    converting = _running() and _silent()
    if not converting and (not state.active or host.restart_owed(UNIT)):
        if host.intend(f"{'restart' if state.active else 'start'} {UNIT}"):
            run("systemctl", "daemon-reload")
            attempt("systemctl", "reset-failed", UNIT)
            run("systemctl", "stop", UNIT, timeout=_systemd.START_SECONDS)
            run("systemctl", "start", "--no-block", UNIT)
            wait_for(lambda: "" if _running() else "not yet", 10)
        host.restarted(UNIT)
    began = time.monotonic()
    while not host.check_mode and _silent():
        log = _systemd.log(UNIT)
        # It tries a database that does not answer for ever.
        if not _running() or (time.monotonic() - began > 60 and "mysql_real_connect failed" in last_lines(log, 3)):
            raise Failure(f"{UNIT} did not come up. Its log ends:\n{log}")
        _lock.renew()
        time.sleep(min(0.2 + (time.monotonic() - began) / 20, 10))


def _running() -> bool:
    return attempt("systemctl", "show", "--value", "--property=MainPID", UNIT).stdout.strip() not in ("", "0")


def _silent() -> bool:
    """It listens only once it is ready."""
    with socket.socket() as connection:
        connection.settimeout(5)
        return connection.connect_ex(("127.0.0.1", PORT)) != 0
