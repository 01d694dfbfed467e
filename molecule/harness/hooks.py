"""A hand on the job hooks, so that a test decides when the periodic check runs, and need not run site for a setting."""

import json

from .waiting import until

HOOK = "/opt/gpuops/current/bin/hook"
SETTINGS = "/etc/gpuops/hooks.json"
# Slurm starts the periodic check with no PATH. This makes it end at once, and leaves the tests' own calls alone.
PAUSE = "import os, sys; 'SLURM_SCRIPT_CONTEXT' in os.environ or 'PATH' in os.environ or sys.exit()"


class Hooks:
    def __init__(self, cluster, names):
        self.cluster = cluster
        self.nodes = [cluster[name] for name in names]
        self.original = {node: node.sh(f"cat {SETTINGS}") + "\n" for node in self.nodes}

    def pause(self, *, watcher_too=True):
        for node in self.nodes if watcher_too else ():
            node.stop_watching()
        self._begin_hook_with(PAUSE)

    def delay_epilog(self, seconds):
        """Until unpause()."""
        line = f"import os, time; time.sleep({seconds} * (os.environ.get('SLURM_SCRIPT_CONTEXT') == 'epilog_slurmd'))"
        self._begin_hook_with(line)

    def _begin_hook_with(self, line):
        for node in self.nodes:
            node.sh(f'ln {HOOK} {HOOK}.real; sed -i "1a {line}" {HOOK}')

    def unpause(self):
        for node in self.nodes:
            node.sh(f"[ ! -e {HOOK}.real ] || mv {HOOK}.real {HOOK}")

    def set(self, **settings):
        for node, text in self.original.items():
            node.write(SETTINGS, json.dumps({**json.loads(text), **settings}))

    def periodic(self, node):
        node.sh(f"SLURMD_NODENAME={node.name} {HOOK}")

    def call(self, node, hook, job_id, program=HOOK, **job):
        job = {"ID": job_id, "UID": 2001, "GID": 2001, "USER": "user1", "GPUS": 0, "WORK_DIR": "/tmp", **job}
        job = {"END_TIME": 4_000_000_000, **job}  # as from Slurm 23.02 on
        variables = " ".join(f"SLURM_JOB_{name}={value}" for name, value in job.items())
        node.sh(f"SLURM_SCRIPT_CONTEXT={hook}_slurmd SLURMD_NODENAME={node.name} {variables} {program}")

    def record(self, job, node=None):
        return json.loads((node or self.nodes[0]).sh(f"cat /var/lib/gpuops/jobs/{job.id}.0.json"))

    def did(self, job, step):
        return next(entry["did"] for entry in self.record(job)["steps"] if entry["name"] == step)

    def restore(self):
        for node, text in self.original.items():
            node.write(SETTINGS, text)
            node.sh("/opt/standins/run fault clear 0; rm -f /etc/gpuops/*.d/*")
        self.cluster.end_all_jobs()
        for node in self.nodes:
            node.sh(f"rm -f /run/gpuops/health.json; scontrol update NodeName={node.name} State=RESUME", check=False)
            self.periodic(node)
            node.watch_again()
        self.unpause()
        until(lambda: "*" not in self.cluster.head.sh("sinfo --noheader --format=%T"))
        self.cluster.await_idle(*(node.name for node in self.nodes))
