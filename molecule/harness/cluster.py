"""The lab as its administrator and its users see it."""

import json
import shlex
import subprocess
import tempfile
from pathlib import Path

import testinfra

from lab import machines, steps
from lab.layout import SSH_KEY

from . import runs
from .jobs import HOLD, Job
from .waiting import until

SSH_CONFIG = Path(__file__).with_name("ssh_config")
POLICY, WATCHERS = "/etc/gpuops/repair.json", "gpuops-watcher gpuops-gpu-events"
SET_ASIDE = "/root/repair.json"  # not in /run, since some tests reboot the node


class Machine:
    def __init__(self, name):
        self.name = name
        self.address = machines.address(name)
        # Ten times as quick as podman exec.
        options = {"ssh_config": str(SSH_CONFIG), "ssh_identity_file": str(SSH_KEY), "controlpersist": 0}
        self.infra = testinfra.get_host(f"ssh://{self.address}", **options)

    def run(self, script, user="root"):
        # testinfra would take 255, with which srun refuses an option, for a failure of SSH.
        command = "timeout 100 runuser -u %s -- bash -c %s; exit $(($? == 255 ? 254 : $?))"
        result = self.infra.run(command, user, f"cd; PATH=$PATH:/opt/slurm/bin; {script}")
        assert result.rc != 124, f"{self.name}: timed out: {script}"
        return result

    def sh(self, script, user="root", *, check=True):
        result = self.run(script, user)
        assert result.rc == 0 or not check, f"{self.name}: {script}\n{result.stdout}{result.stderr}"
        return result.stdout.strip()

    def login(self, user, command):
        """The command line of a real SSH login."""
        return ["ssh", f"-F{SSH_CONFIG}", "-oControlPath=none", f"-i{SSH_KEY}", f"-l{user}", self.address, command]

    def hang_up(self):
        """Before a crash, which would leave the shared SSH connection hanging."""
        subprocess.run(["ssh", f"-F{SSH_CONFIG}", "-Oexit", self.address], capture_output=True, check=True)

    def write(self, path, text, mode="644", user="root"):
        self.sh(f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(text)} >{path}; chmod {mode} {path}', user)

    def exists(self, path):
        return self.infra.file(path).exists

    def pids(self):
        """Of every running service that does not come and go by itself."""
        running = "systemctl list-units --type=service --state=running --plain --no-legend | cut -d' ' -f1"
        units = f"$({running} | grep -v -e @ -e getty -e netavark)"
        shown = self.sh(f"systemctl show --property=Id,MainPID {units}")
        return {" ".join(sorted(block.split())) for block in shown.split("\n\n")}

    def stop_watching(self):
        """For a test of the hooks alone. Without its settings, the node keeps no incident and moves no job."""
        self.sh(f"[ ! -e {POLICY} ] || {{ systemctl stop {WATCHERS}; mv {POLICY} {SET_ASIDE}; }}")

    def watch_again(self):
        self.sh(f"[ ! -e {SET_ASIDE} ] || {{ mv {SET_ASIDE} {POLICY}; systemctl start {WATCHERS}; }}")

    def fault(self, kind, gpu=0):
        # srun ends before its epilog does, which would find the fault before the check that the test is about.
        until(lambda: kind == "clear" or not self.sh("timeout 2 squeue --noheader --states=COMPLETING", check=False))
        self.sh(f"/opt/standins/run fault {kind} {gpu}")


class Cluster:
    def __init__(self, inventory, head):
        self.inventories = [inventory]
        self.head = Machine(head)

    def __getitem__(self, name):
        return Machine(name)

    def __iter__(self):
        return map(Machine, machines.hosts())

    def command(self, playbook, *arguments, **variables):
        """Variables are named without gpuops_."""
        return runs.command(self.inventories, f"gpuops.slurm.{playbook}", arguments, variables)

    def attempt(self, playbook, *arguments, **variables):
        return runs.play(self.command(playbook, *arguments, **variables))

    def play(self, playbook, *arguments, **variables):
        run = self.attempt(playbook, *arguments, **variables)
        assert run.status == 0, run.output[-6000:]
        return run

    def own_play(self, *arguments, succeeds=True, **play):
        """A play of a site's own, by default on all hosts and without become."""
        with tempfile.NamedTemporaryFile("w", suffix=".yml") as file:
            print(json.dumps([{"hosts": "all", "gather_facts": False, **play}]), file=file, flush=True)
            run = runs.play(runs.command(self.inventories, file.name, arguments, {}))
        assert (run.status == 0) == succeeds, run.output[-6000:]
        return run

    def site(self, *arguments, **variables):
        return self.play("site", *arguments, **variables)

    def refused(self, *arguments, playbook="site", **variables):
        run = self.attempt(playbook, *arguments, **variables)
        assert run.status != 0, run.output[-6000:]
        return run

    @staticmethod
    def start_machine(name, address, **description):
        steps.start({"inventory_hostname": name, "ansible_host": address, **description})
        return Machine(name)

    def srun(self, arguments, user="user1"):
        return self.head.sh(f"timeout 90 srun --quiet {arguments}", user)

    def sbatch(self, options, script, user="user1"):
        job_id = self.head.sh(f"sbatch --parsable {options} <<'END'\n#!/bin/bash\n{script}\nEND", user)
        return Job(self.head, job_id, user)

    def job(self, job_id, user="user1"):
        return Job(self.head, job_id, user)

    def hold(self, options, script="", user="user1"):
        """A job that has run `script`, and now waits to be released."""
        return self.sbatch(options, f"{script}\n{HOLD}", user).says("holding")

    def setting(self, key):
        return self.head.sh(f"scontrol show config | sed -n 's/^{key} *= //p'")

    def slurm_files(self):
        return self.head.sh("cat /etc/slurm/slurm.conf /etc/slurm/gres.conf /etc/slurm/cgroup.conf")

    def node(self, name):
        """Its state, and the reason if it is out of service. A node that was just resumed is not heard from yet."""
        shown = self.head.sh(f"sinfo --noheader --Node --nodes={name} --format='%T %E' | head -n 1")
        return (
            shown.replace("*", "", 1) if shown.startswith(("drain", "down", "inval")) else shown.split()[0].strip("*")
        )

    def await_idle(self, *names):
        for name in names:
            until(lambda name=name: self.node(name) == "idle", what=lambda name=name: self.node(name))

    def end_all_jobs(self):
        self.head.sh("squeue --all --noheader --format=%A | xargs -r scancel")
        until(lambda: not self.head.sh("squeue --all --noheader"))
