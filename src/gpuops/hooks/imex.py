"""Has IMEX running for a job in an NVLink domain. Slurm's channel keeps other jobs away from the job's memory."""

from __future__ import annotations

import re
from pathlib import Path

from .. import files, locks, programs, state, topology
from ..errors import Failure
from ..findings import FAIL, WARN, Finding
from ..shared import hostlist
from .run import JobRun

PEERS, UNIT = Path("/etc/nvidia-imex/nodes_config.cfg"), "nvidia-imex.service"
SECONDS = 60


def prepare(run: JobRun) -> str | None:
    if not run.settings.imex or not run.settings.clique or not run.gpus:
        return None
    try:
        with locks.held(locks.IMEX):
            return _start(run, peers_of(run.job.node))
    except (Failure, OSError) as failure:
        return run.report([Finding(FAIL, f"IMEX cannot start: {failure}")])


def peers_of(node: str) -> list[str]:
    """From Slurm's files, which all nodes get at once, so that they all come to the same list."""
    slurm_conf = topology.file("slurm.conf")
    blocks = map(hostlist.expand, re.findall(r"(?m)^BlockName=nvlink-\S+ Nodes=(\S+)", topology.file("topology.conf")))
    names = next((names for names in blocks if node in names and "\nSwitchType=switch/nvidia_imex" in slurm_conf), [])
    addresses = dict(re.findall(r"(?m)^NodeName=(\S+) .*?NodeAddr=(\S+)", slurm_conf))
    return [addresses[name] for name in names if name in addresses]


def _start(run: JobRun, peers: list[str]) -> str | None:
    if not peers:
        return None
    is_current = files.value(PEERS).split() == peers
    is_active = programs.is_active(UNIT)
    if is_active and is_current:
        return None
    if is_active and any(state.load(job).get("started") for job in state.job_ids() if job != run.job.id):
        return run.report([Finding(WARN, "IMEX keeps its old peers until this node is empty, since other jobs use it")])
    files.replace(PEERS, "".join(f"{address}\n" for address in peers))
    programs.attempt("systemctl", "reset-failed", UNIT, seconds=SECONDS)
    programs.run("systemctl", "restart", UNIT, seconds=SECONDS)
    return f"started, in a domain of {len(peers)} nodes"
