"""What the watcher costs an idle node, and how soon it drains one. Needs `bin/lab up`."""

from __future__ import annotations

import json
import time

from harness.waiting import until
from lab.layout import CHECKOUT

from .timing import judge, run

SECONDS, FAULTS = 60, 5
LAB = (str(CHECKOUT / "bin/lab"), "exec")
# Clock ticks of the two services and of the programs that they have started, and their memory in kB.
USED = """
for unit in gpuops-watcher gpuops-gpu-events; do
  pid=$(systemctl show --value -p MainPID $unit)
  echo $(awk '{print $14 + $15 + $16 + $17}' /proc/$pid/stat) $(awk '/^VmRSS/ {print $2}' /proc/$pid/status)
done
"""
# Slurm's own word, as a user sees it. A job on another GPU keeps the node from being repaired.
DRAIN = """
import subprocess, time
subprocess.run(["/opt/standins/run", "fault", "xid119", "0"])
began = time.monotonic()
while b"drain" not in subprocess.check_output(["sinfo", "--noheader", "--nodes=gpu01", "--format=%T"]):
    time.sleep(0.02)
print(time.monotonic() - began)
"""


def used() -> tuple[int, int]:
    numbers = list(map(int, run([*LAB, "gpu01", "sh", "-c", USED]).split()))
    return sum(numbers[::2]), sum(numbers[1::2])


def is_back() -> bool:
    """So many faults make the node a repeat offender, which only a person resumes."""
    state = run([*LAB, "head", "sinfo", "--noheader", "--nodes=gpu01", "--format=%T %E"])
    if state.startswith("drained") and "repeat offender" in state:
        run([*LAB, "head", "scontrol", "update", "NodeName=gpu01", "State=RESUME"])
    return not json.loads(run([*LAB, "head", "gpuops", "repair", "--json"]))["incidents"]


def seconds_to_drain() -> float:
    job = run(
        [*LAB, "-u", "user1", "head", "sbatch", "--parsable", "-o/dev/null", "-wgpu01", "--wrap=sleep 300"]
    ).strip()
    until(lambda: "RUNNING None" in run([*LAB, "head", "squeue", "--noheader", f"--jobs={job}", "--format=%T %r"]))
    seconds = float(run([*LAB, "gpu01", "python3", "-c", DRAIN]))
    run([*LAB, "gpu01", "/opt/standins/run", "fault", "clear", "0"])
    run([*LAB, "head", "scancel", job])
    until(is_back)
    return seconds


def main() -> bool:
    until(is_back)
    before, _ = used()
    time.sleep(SECONDS)
    after, memory = used()
    print(f"The two services hold {memory >> 10} MB")
    cheap = judge("percent of one core", (after - before) / SECONDS, 1)  # a tick is a hundredth of a second
    times = sorted(seconds_to_drain() for _ in range(FAULTS))
    print("Seconds from the fault to the drain:", *(f"{seconds:.2f}" for seconds in times))
    return judge("the longest", times[-1], 5) and cheap
