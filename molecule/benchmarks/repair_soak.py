"""Random faults and kills of the watcher, under a stream of jobs. Needs `bin/lab up --nodes 4`."""

from __future__ import annotations

import collections
import json
import os
import random
import shlex
import subprocess
import time
from collections.abc import Callable
from typing import Any

from lab import machines
from lab.layout import CHECKOUT, SSH_KEY

from .timing import run

SEED, FAULTS = int(os.environ.get("SOAK_SEED", 1)), int(os.environ.get("SOAK_FAULTS", 100))
LIMITS = {"gpuops_repair_limit": 1000, "gpuops_repair_same_fault": 100, "gpuops_repair_per_week": 100}
# Each is cured by a reset or by a reboot. How often each is drawn follows it.
KINDS = {"xid119": 6, "ecc": 3, "recovery": 2, "sxid": 2, "xid79": 2, "lost": 1, "noreset xid119": 1}
QUEUED, KILLS_PER_TURN, END_SECONDS = 5, 0.25, 600
JOB = "echo run $SLURM_JOB_ID $(hostname); srun --kill-on-bad-exit cuda-app {seconds} && echo finished"
SSH = ("ssh", f"-F{CHECKOUT}/molecule/harness/ssh_config", f"-i{SSH_KEY}", "-oControlPath=none", "-oConnectTimeout=2")


def on(host: str, script: str, user: str = "root") -> str | None:
    """None if that failed, as it does while the host reboots."""
    command = f"runuser -u {user} -- bash -c {shlex.quote(f'cd; {script}')}"
    result = subprocess.run([*SSH, machines.address(host), command], capture_output=True, text=True, check=False)
    return None if result.returncode else result.stdout


def on_head(script: str, user: str = "root") -> str:
    return on("head", script, user) or ""


class Soak:
    def __init__(self) -> None:
        self.chance, self.nodes = random.Random(SEED), sorted(set(machines.hosts()) - {"head"})
        self.jobs: list[str] = []
        self.faults: list[tuple[str, int, str, float]] = []  # node, GPU, kind, and the time by which it was there
        self.kills = 0

    def turn(self) -> None:
        states = dict(line.split() for line in on_head("sinfo --noheader --Node --format='%N %T'").splitlines())
        for _ in range(QUEUED - len(on_head("squeue --noheader").splitlines())):
            size = self.chance.choice(
                ["--gres=gpu:1", "--gres=gpu:4", "--gres=gpu:8", "--gres=gpu:8", "-N2 --gres=gpu:2"]
            )
            script = shlex.quote(JOB.format(seconds=self.chance.randint(2, 8)))
            self.jobs += on_head(f"sbatch --parsable -o repair-soak/%j {size} --wrap={script}", "user1").split()
        well = [name for name in self.nodes if states.get(name) in ("idle", "mixed", "allocated")]
        # One node stays well, or no job would be running when the next fault comes.
        if len(well) > 1 and self.chance.random() < 0.5:
            self.break_gpu(self.chance.choice(well))
        if self.chance.random() < KILLS_PER_TURN:
            victim = self.chance.choice([name for name in self.nodes if name not in well] or self.nodes)
            self.kills += on(victim, "systemctl kill --signal=KILL gpuops-watcher") is not None

    def break_gpu(self, node: str) -> None:
        gpu, (kind,) = self.chance.randrange(8), self.chance.choices(list(KINDS), list(KINDS.values()))
        # A node that is not yet drained for its last fault is left alone, so that each fault is one incident.
        script = "! grep -q '\"faults\": \\[$' /etc/lab/node.json"
        if (
            on(node, " && ".join([script, *(f"/opt/standins/run fault {part} {gpu}" for part in kind.split())]))
            is not None
        ):
            self.faults.append((node, gpu, kind, time.time()))

    def started_on_a_sick_gpu(self, incidents: list[dict[str, Any]]) -> list[str]:
        """The runs whose prolog passed between a fault and the end of the first incident after it."""
        found = []
        for node in self.nodes:
            records = map(json.loads, (on(node, "cat /var/lib/gpuops/jobs/*.json") or "").splitlines())
            ran = on_head(f"cat repair-soak/* | grep '^run .* {node}'", "user1").split()
            ends = sorted(its["ended"] for its in incidents if its["node"] == node and its["ended"])
            for record in (its for its in records if str(its["job"]) in ran):
                if any(finding["hook"] == "prolog" and finding["severity"] == "fail" for finding in record["findings"]):
                    continue
                # The prolog notes the start when its checks are over, so they are allowed their own time.
                checked = (
                    record["started"] - sum(step["ms"] for step in record["steps"] if step["hook"] == "prolog") / 1000
                )
                held = {gpu["index"] for gpu in record["gpus"]}
                for _, gpu, kind, since in (fault for fault in self.faults if fault[0] == node):
                    until = next((end for end in ends if end > since), time.time())
                    if (gpu in held or kind == "sxid") and since < checked < until - 1:
                        found.append(f"job {record['job']} on {node}, after {kind} on GPU {gpu}")
        return found


def wait_for(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + END_SECONDS
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(2)
    return holds


def main() -> bool:
    site = [str(CHECKOUT / "bin/lab"), "play", "gpuops.slurm.site", "--tags=repair"]
    run([*site, f"--extra-vars={json.dumps(LIMITS)}"])
    on_head("rm -rf repair-soak; mkdir repair-soak", "user1")
    soak, began = Soak(), time.time()
    while len(soak.faults) < FAULTS:
        soak.turn()
        time.sleep(0.5)
    all_back = wait_for(
        lambda: not on_head("squeue --noheader") and on_head("sinfo --noheader --format=%T") == "idle\n"
    )
    incidents = json.loads(on_head("gpuops repair history --json"))["incidents"]
    incidents = [incident for incident in incidents if incident["started"] > began]
    finished = set(on_head("cd repair-soak; grep -lx finished *", "user1").split())
    spent = set(on_head("cd repair-soak; grep -l 'has been moved 3 times' *", "user1").split())
    lost, sick = sorted(set(soak.jobs) - finished - spent), soak.started_on_a_sick_gpu(incidents)
    broken = [node for node in soak.nodes if on(node, "grep -q '\"faults\": \\[$' /etc/lab/node.json") is not None]
    steps = collections.Counter(step["name"] for incident in incidents for step in incident["steps"])
    print(
        f"Seed {SEED}: {len(soak.faults)} faults and {soak.kills} kills of the watcher in {time.time() - began:.0f} s"
    )
    print(f"Incidents: {dict(collections.Counter(its['outcome'] for its in incidents))}; steps: {dict(steps)}")
    moves = sum(bool(hit["moved"]) for incident in incidents for hit in incident["jobs"])
    print(f"{len(soak.jobs)} jobs, {moves} moves, and {len(spent - finished)} that failed after their third move")
    print(f"Lost jobs: {lost}\nStarted on a sick GPU: {sick}\nStill broken: {broken}\nAll nodes idle: {all_back}")
    run(site)
    return all_back and not (lost or sick or broken)
