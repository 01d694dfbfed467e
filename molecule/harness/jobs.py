"""Batch jobs in the lab."""

import re

from .waiting import until


class Job:
    def __init__(self, head, job_id, user):
        self.head, self.id, self.user = head, job_id, user

    def __repr__(self):
        return self.head.sh(f"scontrol show job {self.id}; cat ~{self.user}/slurm-{self.id}.out", check=False)

    def __getitem__(self, field):
        return re.search(rf"\s{field}=(\S*)", self.head.sh(f"scontrol show job {self.id}"))[1]

    @property
    def state(self):
        return self["JobState"]

    @property
    def output(self):
        return self.head.sh(f"cat slurm-{self.id}.out 2>/dev/null || true", user=self.user)

    def says(self, text):
        until(lambda: text in self.output, what=self.__repr__)
        return self

    def wait(self, seconds=90):
        """Its final state, once every epilog has run."""
        until(lambda: not self.head.sh(f"squeue --noheader --jobs={self.id}"), seconds, self.__repr__)
        return self.state

    def release(self):
        """Let a job that waits in HOLD go on to its end."""
        self.head.sh(f"touch go-{self.id}", user=self.user)
        return self.wait()


# For a job script: say "holding", and stay until the test releases the job.
HOLD = "echo holding; until [ -e ~/go-$SLURM_JOB_ID ]; do sleep 0.2; done; rm ~/go-$SLURM_JOB_ID"
# The lab's device files have no driver behind them, so a GPU that the job may use gives "No such device".
OPENABLE = """bash -c 'for f in /dev/nvidia?; do head -c0 $f 2>&1 | grep -q "not permitted" || echo ${f: -1}; done'"""
