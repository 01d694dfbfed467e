"""A stand-in for DCGM's host engine. It serves readings to the exporter; the dcgmi stand-in does its other work."""

from __future__ import annotations

import json
import os
import socketserver
from pathlib import Path

from .. import options, readings

STATE = Path("/run/standins/dcgm.json")
PID = Path("/run/nvhostengine.pid")


def engine_runs() -> bool:
    try:
        return bool(Path("/proc", PID.read_text(), "cmdline").read_text())
    except OSError:
        return False


class Client(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        for _ in self.rfile:
            self.wfile.write(json.dumps(readings.of_node()).encode() + b"\n")


def main(arguments: list[str]) -> int:
    options.parse(arguments, "n", ["service-account="], status=1)
    if engine_runs():
        print(f"Host engine already running with pid {PID.read_text()}")
        return 255
    STATE.write_text(json.dumps({"next_group": 2, "groups": {}, "jobs": {}}))
    STATE.chmod(0o666)  # the real engine serves any local user
    PID.write_text(str(os.getpid()))
    socketserver.ThreadingTCPServer.allow_reuse_address = True
    socketserver.ThreadingTCPServer(("127.0.0.1", 5555), Client).serve_forever()
    return 0
