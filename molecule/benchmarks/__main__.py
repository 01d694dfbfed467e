"""The commands of bin/benchmark. Each exits 1 if its limit is missed."""

from __future__ import annotations

import argparse
import importlib
import sys

BENCHMARKS = (
    "idle-run",
    "scale",
    "planning",
    "health",
    "hook-soak",
    "load-test",
    "watcher",
    "repair-soak",
    "stragglers",
    "nccl-report",
    "hangs",
    "job-report",
    "morning-round",
    "topology",
    "tcpxo-prolog",
    "bench-plan",
)

parser = argparse.ArgumentParser(prog="bin/benchmark", description="docs/benchmarks.md says what each measures.")
parser.add_argument("name", choices=BENCHMARKS)
module = importlib.import_module(f"{__package__}.{parser.parse_args().name.replace('-', '_')}")
sys.exit(0 if module.main() else 1)
