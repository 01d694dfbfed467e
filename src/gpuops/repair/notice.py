"""Drains the node for a fault that the kernel or NVML has just reported. Running it again changes nothing."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence

from .. import locks
from ..errors import Failure
from ..findings import FAIL
from ..health import memory, xids
from ..hooks import drain, log, metrics
from ..hooks.periodic import PeriodicRun
from ..settings import Settings


def main(arguments: Sequence[str]) -> int:
    """The listener to NVML's events gives a GPU's address, and the Xid if there is one."""
    run = PeriodicRun(Settings.load(required=True))
    if not run.settings.health or not run.check.expected:
        return 0
    with memory.updated() as remembered:
        with contextlib.suppress(OSError):
            remembered.read_kernel_log()
        if arguments[1:]:
            event = xids.Event(arguments[0], int(arguments[1]), *xids.meaning(int(arguments[1])))
            if event.severity == FAIL and event[:2] not in (known[:2] for known, _ in remembered.events(since=0)):
                remembered.add(event)
        run.report(finding for finding in run.check.kernel_log(remembered, time.time()) if finding.severity == FAIL)
    if arguments and not run.failed:
        with locks.held(locks.PERIODIC):
            run.check_node(since=time.time())
    if run.failed:
        try:
            drain.drain(run)
        except Failure as failure:
            log.problem(f"the node could not be drained yet: {failure}")
        metrics.publish(run)
    return 0
