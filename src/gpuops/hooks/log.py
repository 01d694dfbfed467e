"""The hooks' log: journalctl -t gpuops."""

import syslog

from ..text import printable


def note(message: str, priority: int = syslog.LOG_INFO) -> None:
    syslog.openlog("gpuops", facility=syslog.LOG_DAEMON)
    syslog.syslog(priority, printable(message))


def problem(message: str) -> None:
    note(message, syslog.LOG_WARNING)
