"""A stand-in for DCGM's host engine. The dcgmi stand-in does its work; groups and jobs are lost when it restarts."""

from __future__ import annotations

import json
import os
import signal
from pathlib import Path

from .. import options

STATE = Path("/run/standins/dcgm.json")
PID = Path("/run/nvhostengine.pid")


def engine_runs() -> bool:
    try:
        return bool(Path("/proc", PID.read_text(), "cmdline").read_text())
    except OSError:
        return False


def main(arguments: list[str]) -> int:
    options.parse(arguments, "n", ["service-account="], status=1)
    if engine_runs():
        print(f"Host engine already running with pid {PID.read_text()}")
        return 255
    STATE.write_text(json.dumps({"next_group": 2, "groups": {}, "jobs": {}}))
    STATE.chmod(0o666)  # the real engine serves any local user
    PID.write_text(str(os.getpid()))
    signal.pause()
    return 0
