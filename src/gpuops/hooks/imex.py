"""Has IMEX running for a job in an NVLink domain. Slurm's channel keeps other jobs away from the job's memory."""

from __future__ import annotations

from pathlib import Path

from .. import files, locks, programs, slurm, state
from ..errors import Failure
from ..findings import FAIL, WARN, Finding
from ..shared.hostlist import natural_order
from .run import JobRun

PEERS, UNIT = Path("/etc/nvidia-imex/nodes_config.cfg"), "nvidia-imex.service"
SECONDS = 60


def prepare(run: JobRun) -> str | None:
    if not run.settings.imex or not run.settings.clique or not run.gpus:
        return None
    try:
        with locks.held(locks.IMEX):
            return _start(run, list(run.settings.imex_peers or _peers_in_slurm(run.job.node)))
    except (Failure, OSError) as failure:
        return run.report([Finding(FAIL, f"IMEX cannot start: {failure}")])


def _peers_in_slurm(node: str) -> list[str]:
    """For a node that booted an image. The order must be the same on all nodes."""
    from .. import topology

    if "nvidia_imex" not in slurm.setting("SwitchType") or node not in (place_of := topology.load().place_of):
        return []
    addresses = slurm.addresses()
    return [addresses[name] for name in sorted(addresses, key=natural_order) if place_of.get(name) == place_of[node]]


def _start(run: JobRun, peers: list[str]) -> str | None:
    if not peers:
        return None
    is_current = files.value(PEERS).split() == peers
    is_active = not programs.attempt("systemctl", "is-active", UNIT, seconds=SECONDS).status
    if is_active and is_current:
        return None
    if is_active and any(state.load(job).get("started") for job in state.job_ids() if job != run.job.id):
        return run.report([Finding(WARN, "IMEX keeps its old peers until this node is empty, since other jobs use it")])
    files.replace(PEERS, "".join(f"{address}\n" for address in peers))
    programs.attempt("systemctl", "reset-failed", UNIT, seconds=SECONDS)
    programs.run("systemctl", "restart", UNIT, seconds=SECONDS)
    return f"started, in a domain of {len(peers)} nodes"
