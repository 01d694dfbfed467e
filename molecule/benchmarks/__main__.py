"""The commands of bin/benchmark. Each exits 1 if its limit is missed."""

from __future__ import annotations

import argparse
import sys

from . import health, hook_soak, idle_run

BENCHMARKS = {"idle-run": idle_run, "health": health, "hook-soak": hook_soak}

parser = argparse.ArgumentParser(prog="bin/benchmark", description="Measures speed, as ratios in one run.")
commands = parser.add_subparsers(dest="name", required=True)
for name, module in BENCHMARKS.items():
    commands.add_parser(name, help=module.__doc__)
sys.exit(0 if BENCHMARKS[parser.parse_args().name].main() else 1)
