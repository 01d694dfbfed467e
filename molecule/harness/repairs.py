"""The lab's incidents, and a way to wipe them between tests."""

import json
import subprocess

from lab import machines

from .waiting import until

STATE = "/var/lib/gpuops"
# For a job script: the first run ends when its GPU fails, and a later one at once.
FAILS_ONCE = 'echo "run on $(hostname)"; [ "$SLURM_RESTART_COUNT" ] || cuda-app 300'


class Repairs:
    def __init__(self, cluster):
        self.cluster, self.head = cluster, cluster.head

    def of(self, name):
        return json.loads(self.head.sh(f"gpuops repair history {name} --json"))["incidents"]

    def latest(self, name):
        return (self.of(name) or [{"outcome": None, "steps": [], "next": "", "jobs": []}])[-1]

    def steps(self, name):
        return [(step["name"], step["ok"]) for step in self.latest(name)["steps"]]

    def await_repaired(self, name, count=1):
        def repaired():
            return [incident["outcome"] for incident in self.of(name)].count("repaired") == count

        until(repaired, 120, lambda: self.head.sh("gpuops repair history; sinfo -R"))
        self.cluster.await_idle(name)

    def await_next(self, name, text):
        until(lambda: text in self.latest(name)["next"], 120, lambda: self.head.sh("gpuops repair history; sinfo -R"))

    def set(self, node, **settings):
        now = json.loads(node.sh("cat /etc/gpuops/repair.json"))
        node.sh(f"cp -n /etc/gpuops/repair.json {STATE}/repair.before", check=False)
        node.write("/etc/gpuops/repair.json", json.dumps({**now, **settings}))

    def wipe(self):
        """Mends every node, and forgets all that has happened."""
        nodes = [self.cluster[name] for name in machines.hosts() if name.startswith("gpu")]
        for node in nodes:
            until(lambda node=node: subprocess.run(node.login("root", "systemctl stop gpuops-watcher")).returncode == 0)
        self.cluster.end_all_jobs()
        for node in nodes:
            node.sh("/opt/standins/run fault clear 0")
            node.sh(f"rm -f {STATE}/{{incidents,idle-test}}.json /run/gpuops/health.json /etc/gpuops/repair-script")
        for node in (*nodes, self.head):
            node.sh(f"[ ! -e {STATE}/repair.before ] || mv {STATE}/repair.before /etc/gpuops/repair.json")
        self.head.sh(f"rm -rf {STATE}/incidents")
        for node in nodes:
            node.sh(f"scontrol update NodeName={node.name} State=RESUME; systemctl start gpuops-watcher")
        self.cluster.await_idle(*(node.name for node in nodes))
