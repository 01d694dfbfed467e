"""What TCPXO adds to a two-node job's prolog while RxDM is up. Needs `bin/lab up --profile a3mega`."""

from __future__ import annotations

import json
import statistics
import sys

from lab.layout import CHECKOUT

from .timing import judge, run

# On the node, so that only the hook is timed. Without its settings file, a node is of another kind.
ROUNDS = """
import json, os, subprocess, time
job = dict(ID="999999", UID="2001", GID="2001", USER="user1", GPUS="0", NUM_NODES="2", NODELIST="gpu[01-02]")
env = {"SLURMD_NODENAME": "gpu01", "SLURM_CONF": "/run/slurm/conf/slurm.conf"}
env.update({f"SLURM_JOB_{name}": value for name, value in job.items()})

def timed(hook):
    start = time.perf_counter()
    subprocess.run(["/opt/gpuops/current/bin/hook"], env={**env, "SLURM_SCRIPT_CONTEXT": hook}, check=True)
    return time.perf_counter() - start

def job_once():
    seconds = timed("prolog_slurmd")
    given = os.path.exists("/run/gpuops/jobs/999999/environment")
    timed("epilog_slurmd")
    return seconds, given

for _ in range(22):
    with_it = job_once()
    os.rename("/etc/gpuops/tcpxo.json", "/etc/gpuops/tcpxo.away")
    try:
        print(json.dumps([*with_it, *job_once()]))
    finally:
        os.rename("/etc/gpuops/tcpxo.away", "/etc/gpuops/tcpxo.json")
"""


def main() -> bool:
    listing = run([str(CHECKOUT / "bin/lab"), "exec", "gpu01", "python3", "-c", ROUNDS])
    with_it, given, without, given_without = zip(*map(json.loads, listing.splitlines()[1:]))
    if not all(given) or any(given_without):
        sys.exit("the job did not get TCPXO's variables just when it should")
    first, second = (statistics.median(times) * 1000 for times in (with_it, without))
    print(f"The prolog takes {first:.0f} ms with TCPXO and {second:.0f} ms without: {first / second:.2f}")
    return judge("added milliseconds", first - second, 50)
