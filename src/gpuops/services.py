"""The program that our systemd units and modules start."""

from __future__ import annotations

import importlib
import os
import sys

SERVICES = {
    "dcgm-exporter": "monitoring.exporter",
    "gpu-events": "repair.events",
    "hangs": "nccl.hang.monitor",
    "group-members": "group_members",
    "homes": "homes",
    "idle-jobs": "usage.idle",
    "idle-test": "repair.idle",
    "incidents": "repair.registry",
    "notice": "repair.notice",
    "repair": "repair.worker",
    "watcher": "repair.watcher",
    "join": "boot.join",
    "slurm-metrics": "monitoring.scheduler",
    "records": "jobs.service",
    "rxdm": "tcpxo.supervisor",
    "tcpxo": "tcpxo.service",
    "usage": "usage.service",
    "usage-ledger": "usage.collector",
}


def main() -> int:
    os.umask(0o022)
    if len(sys.argv) < 2 or sys.argv[1] not in SERVICES:
        print(f"usage: service {'|'.join(SERVICES)}", file=sys.stderr)
        return 2
    return int(importlib.import_module(f"gpuops.{SERVICES[sys.argv[1]]}").main(sys.argv[2:]))
