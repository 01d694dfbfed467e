"""A stand-in for nsys profile. It needs a while after its program has ended, and a trace cut short says so."""

from __future__ import annotations

import argparse
import os
import re
import signal
import subprocess
import time
from pathlib import Path


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("-f", "--force-overwrite", choices=("true", "false"))
    parser.add_argument("-t", "--trace")
    parser.add_argument("-c", "--capture-range", choices=("none", "cudaProfilerApi", "nvtx"))
    parser.add_argument("--capture-range-end", choices=("none", "stop", "stop-shutdown", "repeat"))
    parser.add_argument("--cuda-graph-trace", choices=("graph", "node"))
    parser.add_argument("--gpu-metrics-devices")
    parser.add_argument("program", nargs=argparse.REMAINDER)
    if arguments[0] != "profile":
        parser.error(f"unknown command {arguments[0]}")
    options = parser.parse_args(arguments[1:])
    name = re.sub(r"%(?:%|q\{(\w+)\})", lambda match: os.environ[match[1]] if match[1] else "%", options.output)
    (trace := Path(f"{name}.nsys-rep")).write_text("cut short\n")
    signal.signal(signal.SIGTERM, lambda *_: None)
    status = subprocess.call(options.program)
    time.sleep(1 + int(os.environ["SLURM_PROCID"]) / 2)
    trace.write_text(f"whole {os.environ['TLLM_PROFILE_START_STOP']}\n")
    return 128 - status if status < 0 else status
