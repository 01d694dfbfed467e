"""Slurm's and Prometheus's files for thousands of recorded nodes, by real runs of site. Needs `bin/lab up`."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lab import machines
from lab.layout import INSTALLED_IMAGE, SUBNET
from lab.podman import podman

from . import large_cluster
from .timing import judge, medians, run

SMALL, LARGE = 410, 4096
LIMIT_SECONDS = 10
GROWTH = 12


def set_up(head: machines.Machine, count: int, directory: Path) -> list[str]:
    """Have that head run Slurm and Prometheus for so many nodes. Returns the command that makes their files."""
    machines.start(head)
    version = podman("exec", head.container, "dpkg-query", "--show", "--showformat=${Version}", "slurmctld")
    large_cluster.write(directory, count, f"{head.name} ansible_host={head.address} ansible_user=admin", version)
    podman("cp", str(directory / "nodes"), f"{head.container}:/var/lib/gpuops/")
    site = ["ansible-playbook", f"--inventory={directory}/hosts.ini", "gpuops.slurm.site", f"--limit={head.name}"]
    run([*site, "--tags=munge,slurm,prometheus"])
    return [*site, "--tags=slurm,prometheus"]


def accepted(head: machines.Machine, count: int) -> bool:
    def ask(script: str) -> str:
        return podman("exec", head.container, "sh", "-ec", script)

    known = len(set(ask("sinfo --noheader --Node --format=%N").split()))
    ask("promtool check config /etc/gpuops/prometheus/prometheus.yml")
    targets = len(json.loads(ask("cat /etc/gpuops/prometheus/targets/node.json")))
    print(f"slurmctld runs with {known} of {count} nodes; promtool accepts {targets} of {count + 1} hosts as targets")
    return (known, targets) == (count, count + 1)


def peak_megabytes(command: list[str]) -> float:
    """Of ansible-playbook or its largest worker."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_maxrss / 1024


def main() -> bool:
    heads = {
        count: machines.Machine(f"head{count}", f"{SUBNET}.{40 + number}", INSTALLED_IMAGE, f"head{count}")
        for number, count in enumerate((SMALL, LARGE))
    }
    with tempfile.TemporaryDirectory() as scratch:
        try:
            commands = {count: set_up(head, count, Path(scratch, head.name)) for count, head in heads.items()}
            verdicts = [accepted(head, count) for count, head in heads.items()]
            for head in heads.values():
                # Busy with thousands of nodes that are not there, they would take the controller's cores.
                podman("exec", head.container, "systemctl", "kill", "--signal=STOP", "prometheus", "slurmctld")
            small, large = medians({f"{count} nodes": command for count, command in commands.items()}, 5).values()
            small_mb, large_mb = map(peak_megabytes, commands.values())
        finally:
            for head in heads.values():
                machines.remove(head.name)
    print(f"peak memory: {small_mb:.0f} MB and {large_mb:.0f} MB")
    verdicts += [
        judge(f"seconds for {LARGE} nodes", large, LIMIT_SECONDS),
        judge("time, for ten times the nodes", large / small, GROWTH),
        judge("memory, for ten times the nodes", large_mb / small_mb, GROWTH),
    ]
    return all(verdicts)
