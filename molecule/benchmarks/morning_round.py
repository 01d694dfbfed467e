"""gpuops status and gpuops usage, on made-up records of 1,000 nodes and a million jobs. Needs `bin/lab up`."""

from __future__ import annotations

import json
from pathlib import Path

from lab.layout import CHECKOUT

from .timing import judge, medians, run

NODES, JOBS = 1000, 1_000_000
LAB = str(CHECKOUT / "bin/lab")
ON_HEAD = (LAB, "exec", "head", "sh", "-c")
SITE = (LAB, "play", "gpuops.slurm.site", "--limit=head", "--tags=slurm,usage,job_reports")
# The real controller knows them. They are powered down, so that it does not call them.
LINES = [f"NodeName=made[1-{NODES}] Gres=gpu:8 State=CLOUD", f"PartitionName=made Nodes=made[1-{NODES}]"]
FORGET = (
    "systemctl stop gpuops-usage-ledger.timer gpuops-usage-ledger; cd /var/lib/gpuops; rm -rf usage incidents/made*"
)


def main() -> bool:
    run([*SITE, "-e", json.dumps({"gpuops_slurm_conf_lines": LINES, "gpuops_accounting_state": "present"})])
    try:
        run([*ON_HEAD, f"{FORGET}; scontrol update NodeName=made[1-20] State=DRAIN Reason=fans"])
        script = Path(__file__).with_name("month.py").read_text()
        run([*ON_HEAD, f'PYTHONPATH=/opt/gpuops/current/lib python3 -c "$0" {NODES} {JOBS}', script])
        status, usage = (json.loads(run([*ON_HEAD, f"gpuops {name} --json; true"])) for name in ("status", "usage"))
        counts = len(status["nodes"]), sum(row["runs"] for row in usage["rows"]), status["missing"] + usage["missing"]
        print("{:,} nodes and {:,} jobs; not known: {}".format(*counts))
        commands = {"status": "gpuops status; true", "usage": "gpuops usage", "true": "true"}
        seconds = medians({name: [*ON_HEAD, command] for name, command in commands.items()}, rounds=5)
    finally:
        run([*ON_HEAD, FORGET])
        run(SITE)
    limits = [
        judge(f"gpuops {name}, less the way into the lab, in seconds", seconds[name] - seconds["true"], limit)
        for name, limit in (("status", 2), ("usage", 5))
    ]
    return all(limits) and counts[0] > NODES and counts[1] > 0.99 * JOBS and not counts[2]
