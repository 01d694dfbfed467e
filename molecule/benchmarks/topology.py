"""Discovery on a rail-optimised fabric of 1,024 nodes, with the real ibsim, smpquery and slurmctld. Needs the lab."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from lab.layout import CHECKOUT
from plugins.module_utils._components._facts import Facts, KeptOnHead
from plugins.module_utils._shared import hostlist, placement
from plugins.module_utils._shared.subprocesses import SYSTEM_PATH, Completed, execute, wait_for
from plugins.plugin_utils._checks import _groups
from plugins.plugin_utils._planner import _plan
from plugins.plugin_utils._planner._types import Plan
from plugins.plugin_utils._software._survey import Survey
from standins import fabric

from . import large_cluster, planning
from .timing import judge

GROUPS, SIZE, RAILS = 32, 32, 8
# Names say nothing of places.
NODES = [[f"gpu{place * GROUPS + group + 1:04}" for place in range(SIZE)] for group in range(GROUPS)]
MISCABLED = NODES[3][5]
TRIAL = """
mkdir -p /run/trial && cd /run/trial && cat >files.json
python3 -c 'import json; [open(name, "w").write(text) for name, text in json.load(open("files.json")).items()]'
export SLURM_CONF=$PWD/slurm.conf
slurmctld -D 2>log & trap "kill -9 $!; rm -r /run/trial" EXIT
until grep -q "Running as primary" log; do kill -0 $! || { cat log; exit 1; }; sleep 0.1; done
scontrol show topology
"""
SETTINGS = (
    "ClusterName=trial",
    "SlurmctldHost=head(127.0.0.1)",
    "SlurmctldPort=16817",
    "SlurmdPort=16818",
    "StateSaveLocation=/run/trial/state",
    "SlurmctldPidFile=/run/trial/pid",
    "GresTypes=gpu",
)


@contextlib.contextmanager
def simulated(scratch: Path) -> Iterator[None]:
    (scratch / "net").write_text(fabric.net_file(NODES, RAILS, [(MISCABLED, 2)]))
    for rail in range(RAILS):
        (port := scratch / f"sys/class/infiniband/mlx5_{rail}/ports/1").mkdir(parents=True)
        (port / "link_layer").write_text("InfiniBand\n")
        (port / "phys_state").write_text("5: LinkUp\n")
    command = ("stdbuf", "-oL", "ibsim", "-s", "-n", "-N", "10000", "-S", "512", "-P", "40000", "net")
    with (scratch / "log").open("w") as log, subprocess.Popen(command, cwd=scratch, stdout=log, stderr=log) as ibsim:
        try:
            wait_for(lambda: "" if "simulator ready" in (scratch / "log").read_text() else "not yet", 120)
            yield
        finally:
            ibsim.kill()


def discovered(node: str, scratch: Path) -> placement.Placement:
    def ask(program: str, _: str, adapter: str, *rest: str) -> Completed:
        env = {"PATH": SYSTEM_PATH, "SIM_HOST": f"{node} {adapter}"}
        return execute(("ibsim-run", program, "-C", "ibsim0", *rest), env=env, seconds=20, cwd=scratch)

    return placement.discover([], has_own_nvswitches=True, root=scratch, ask=ask)


def planned(found: dict[str, placement.Placement]) -> Plan:
    inventory = _groups.read({"slurm_head": ["head"], "slurm_compute": sorted(found)}, lambda _: {})
    surveys = {}
    for number, (host, settings) in enumerate(inventory.settings.items()):
        facts: dict[str, Any] = planning.facts(large_cluster.record(host, large_cluster.KINDS[0], number, "24.11.5"))
        facts["placement"] = found.get(host, facts["placement"])
        surveys[host] = Survey(host, settings, cast(Facts, facts), (0, 0), frozenset({"all", "slurm"}))
    kept: dict[str, Any] = {key: {} for key in ("records", "builds", "versions", "reports", "site", "has_own_topology")}
    return _plan.plan(inventory, cast(KeptOnHead, {**kept, "has_run": True}), surveys)


def as_slurm_reads_it(plan: Plan) -> list[set[str]]:
    nodes = f"NodeName={hostlist.summary(plan.leaf_of)} State=CLOUD"  # so that it calls none of them
    files = {
        "slurm.conf": [*SETTINGS, "TopologyPlugin=topology/tree", nodes],
        "topology.conf": plan.files.topology_conf,
    }
    texts = json.dumps({name: "\n".join(lines) + "\n" for name, lines in files.items()})
    command = (str(CHECKOUT / "bin/lab"), "exec", "head", "sh", "-ec", TRIAL)
    shown = subprocess.run(command, input=texts, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [
        set(hostlist.expand(line.split("Nodes=")[1].split()[0])) for line in shown.splitlines() if "Level=0" in line
    ]


def main() -> bool:
    os.environ["PATH"] += f":{SYSTEM_PATH}"
    with tempfile.TemporaryDirectory() as scratch, simulated(Path(scratch)):
        began = time.perf_counter()
        found = {node: discovered(node, Path(scratch)) for group in NODES for node in group}
        asked = time.perf_counter()
    plan = planned(found)
    made = time.perf_counter()
    leaves = as_slurm_reads_it(plan)
    right = sorted(map(sorted, leaves)) == sorted(NODES) and set(plan.miscabled) == {MISCABLED}
    print(
        f"asking {len(found):,} nodes in turn: {asked - began:.1f} s, {(asked - began) / len(found) * 1000:.0f} ms each"
    )
    print(f"slurmctld shows {len(leaves)} leaves after {time.perf_counter() - made:.1f} s; miscabled: {plan.miscabled}")
    print(f"the groups are {'right' if right else 'WRONG'}")
    return judge("seconds for the whole plan", made - asked, 10) and right
