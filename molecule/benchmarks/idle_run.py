"""A run of site that changes nothing, against unchanged copy tasks. Needs `bin/lab up --nodes 4`."""

from __future__ import annotations

import json
import re
import sys
import tempfile
from pathlib import Path

from lab import mitogen
from lab.layout import CHECKOUT

from .timing import judge, medians, run

PLAY = (str(CHECKOUT / "bin/lab"), "play")


def copy_playbook(directory: str, count: int) -> str:
    tasks = [{"copy": {"content": f"{n}\n", "dest": f"/run/benchmark-{n}", "mode": "0644"}} for n in range(count)]
    path = Path(directory, f"copy{count}.yml")
    path.write_text(json.dumps([{"hosts": "all", "become": True, "gather_facts": False, "tasks": tasks}]))
    return str(path)


def main() -> bool:
    site = [*PLAY, "gpuops.slurm.site"]
    changed = re.findall(r" changed=(\d+)", run(site))
    if changed != ["0"] * 5:
        sys.exit("this needs a settled head and four nodes; run bin/lab up --nodes 4")
    with tempfile.TemporaryDirectory() as scratch:
        copies = {f"{count} copy tasks": [*PLAY, copy_playbook(scratch, count)] for count in (6, 12)}
        switch = [f"{name}={value}" for name, value in mitogen.environment().items()]
        quicker = {"site with Mitogen": ["env", *switch, *site]}
        seconds = medians(
            {"Slurm alone": [*site, "--tags=common,munge,slurm"], "site": site, **copies, **quicker}, rounds=3
        )
    print(f"site with Mitogen / site: {seconds['site with Mitogen'] / seconds['site']:.2f}")
    limits = [
        judge("Slurm alone / 6 copy tasks", seconds["Slurm alone"] / seconds["6 copy tasks"], 1),
        judge("site / 12 copy tasks", seconds["site"] / seconds["12 copy tasks"], 1),
    ]
    return all(limits)
