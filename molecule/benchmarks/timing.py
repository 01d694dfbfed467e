"""Times commands side by side."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence


def run(command: Sequence[str]) -> str:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stdout[-3000:]}{result.stderr[-3000:]}")
    return result.stdout


def medians(commands: Mapping[str, Sequence[str]], rounds: int) -> dict[str, float]:
    """The commands take turns, so that a busy moment hits all alike. A first round warms up and does not count."""
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            start = time.perf_counter()
            run(command)
            seconds[name].append(time.perf_counter() - start)
    found = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    for name, median in found.items():
        print(f"{name:<40} {median:8.3f} s   ({min(seconds[name][1:]):.3f} to {max(seconds[name][1:]):.3f})")
    return found


def judge(what: str, ratio: float, limit: float) -> bool:
    print(f"{what}: {ratio:.2f} (limit {limit:g}) {'ok' if ratio <= limit else 'TOO SLOW'}")
    return ratio <= limit
