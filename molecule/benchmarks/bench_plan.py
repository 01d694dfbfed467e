"""gpuops bench plan on the example, against a Python that does nothing."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from lab.layout import CHECKOUT

from .timing import judge, medians


def main() -> bool:
    example = (CHECKOUT / "roles/bench/files/bench-h100.yaml").read_text()
    with tempfile.TemporaryDirectory() as scratch:
        (config := Path(scratch, "config.yaml")).write_text(example.replace("<model_path>", "/m\n  container_image: i"))
        plan = ["env", f"PYTHONPATH={CHECKOUT / 'src'}", sys.executable, "-m", "gpuops", "bench", "plan", str(config)]
        seconds = medians({"gpuops bench plan": plan, "python": [sys.executable, "-c", ""]}, rounds=11)
    print(f"That is {seconds['gpuops bench plan'] / seconds['python']:.1f} times Python's start.")
    return judge("seconds", seconds["gpuops bench plan"], 0.5)
