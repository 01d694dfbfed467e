"""Time synchronisation, without which munge refuses credentials. A service of the site's that works is left alone."""

from __future__ import annotations

from pathlib import Path

from .._shared.errors import Failure
from .._system import _files
from .._system._commands import attempt
from .._system._host import OUR_MARK, Component, Host

# Distributions keep chrony's configuration in one of these two places.
CONFIGURATIONS = (Path("/etc/chrony.conf"), Path("/etc/chrony/chrony.conf"))
DAEMONS = ("chrony", "chronyd", "ntp", "ntpd", "ntpsec", "openntpd", "ntpd-rs", "phc2sys*")
# Most images run systemd-timesyncd, also where it can reach no server. It makes this file once it has reached one.
TIMESYNCD_WORKS = Path("/run/systemd/timesync/synchronized")
FIRST_SYNC_SECONDS = 20


class Parameters(Component):
    unit: str
    take_over: bool  # replace the site's own service
    wait: bool  # until the clock is corrected


def _is_ours() -> bool:
    return any(OUR_MARK in (_files.read(path) or b"") for path in CONFIGURATIONS)


def sites_service_works() -> bool:
    units = (f"{name}.service" for name in DAEMONS)
    running = attempt("systemctl", "list-units", "--plain", "--no-legend", "--state=active", *units).stdout.strip()
    return not _is_ours() and (bool(running) or TIMESYNCD_WORKS.exists())


def converge(host: Host, parameters: Parameters) -> None:
    unit, files = parameters["unit"], parameters["files"]
    if parameters["state"] == "absent":
        # chrony goes on with its package's settings, since the daemon that it replaced is gone.
        host.files(files if _is_ours() else [], present=False)
        host.refresh(unit)
        return
    if not parameters["take_over"] and sites_service_works():
        return
    host.packages(parameters["packages"], replace=True)  # time daemons conflict with one another
    host.files(files)
    before = len(host.changes)
    try:
        if not _cannot_set_the_clock(unit):
            host.service(unit)
    except Failure:
        if not _cannot_set_the_clock(unit):
            raise
    if parameters["wait"] and len(host.changes) > before and not host.check_mode:
        # If no server answers, munge's role says whether the clock is too far off.
        attempt("chronyc", "waitsync", str(FIRST_SYNC_SECONDS), "1", "0", "1")


def _cannot_set_the_clock(unit: str) -> bool:
    """As in a container, where Debian's unit does not start."""
    shown = attempt("systemctl", "show", "--property=ConditionResult,ConditionTimestampMonotonic", unit).stdout.split()
    return "ConditionResult=no" in shown and "ConditionTimestampMonotonic=0" not in shown
