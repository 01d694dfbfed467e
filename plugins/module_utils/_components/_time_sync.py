"""Time synchronisation, without which munge refuses credentials. A service of the site's that works is left alone."""

from __future__ import annotations

from pathlib import Path

from .._shared.errors import Failure
from .._system import _files
from .._system._commands import attempt
from .._system._host import OUR_MARK, Component, Host

UNIT = "chrony.service"
CONFIGURATION = Path("/etc/chrony/chrony.conf")
DAEMONS = (UNIT, "ntp.service", "ntpsec.service", "openntpd.service", "ntpd-rs.service", "phc2sys*.service")
# Most images run systemd-timesyncd, also where it can reach no server. It makes this file once it has reached one.
TIMESYNCD_WORKS = Path("/run/systemd/timesync/synchronized")
FIRST_SYNC_SECONDS = 20


class Parameters(Component):
    configuration: str
    take_over: bool  # replace the site's own service
    wait: bool  # until the clock is corrected


def _is_ours() -> bool:
    return OUR_MARK in (_files.read(CONFIGURATION) or b"")


def sites_service_works() -> bool:
    running = attempt("systemctl", "list-units", "--plain", "--no-legend", "--state=active", *DAEMONS).stdout.strip()
    return not _is_ours() and (bool(running) or TIMESYNCD_WORKS.exists())


def converge(host: Host, parameters: Parameters) -> None:
    files = [{"path": str(CONFIGURATION), "content": parameters["configuration"], "restarts": UNIT}]
    if parameters["state"] == "absent":
        # chrony goes on with its package's settings, since the daemon that it replaced is gone.
        host.files(files if _is_ours() else [], present=False)
        host.refresh(UNIT)
        return
    if not parameters["take_over"] and sites_service_works():
        return
    host.packages(parameters["packages"], replace=True)  # time daemons conflict with one another
    host.files(files)
    before = len(host.changes)
    try:
        if not _cannot_set_the_clock():
            host.service(UNIT)
    except Failure:
        if not _cannot_set_the_clock():
            raise
    if parameters["wait"] and len(host.changes) > before and not host.check_mode:
        # If no server answers, munge's role says whether the clock is too far off.
        attempt("chronyc", "waitsync", str(FIRST_SYNC_SECONDS), "1", "0", "1")


def _cannot_set_the_clock() -> bool:
    """As in a container, where Debian's unit does not start."""
    shown = attempt("systemctl", "show", "--property=ConditionResult,ConditionTimestampMonotonic", UNIT).stdout.split()
    return "ConditionResult=no" in shown and "ConditionTimestampMonotonic=0" not in shown
