"""Slurm's nodes, queue, scheduler and last backup, as metrics."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from .. import paths, programs, slurm
from ..errors import Failure
from ..repair import limit
from .textfile import Metrics


def main(_: Sequence[str]) -> int:
    metrics, up = Metrics(), 1
    try:
        _nodes(metrics)
        _jobs(metrics)
        _scheduler(metrics)
        _accounting(metrics)
    except Failure as failure:
        print(failure, file=sys.stderr)
        metrics, up = Metrics(), 0
    metrics.add("repair_halted", int(bool(limit.load().halted)))
    _backup(metrics)
    metrics.add("slurm_up", up)
    metrics.add("slurm_collected_timestamp_seconds", int(time.time()))
    metrics.publish("slurm")
    return 0


def _nodes(metrics: Metrics) -> None:
    for node in slurm.nodes():
        metrics.add("slurm_node", 1, slurm_node=node.name, state=node.state, reason=node.reason)
        metrics.add("slurm_node_gpus", node.gpus, slurm_node=node.name)
        metrics.add("slurm_node_gpus_allocated", node.allocated, slurm_node=node.name)


def _jobs(metrics: Metrics) -> None:
    """Ended jobs count for as long as the controller remembers them, which is MinJobAge."""
    for (partition,) in dict.fromkeys(map(tuple, slurm.table("sinfo", fields=("PartitionName",)))):
        for state in ("pending", "running"):
            metrics.add("slurm_jobs", 0, partition=partition, state=state)
    for state, partitions in slurm.table("squeue", "--states=all", "--array", fields=("State", "Partition")):
        metrics.add("slurm_jobs", 1, partition=partitions.partition(",")[0], state=state.lower())


def _scheduler(metrics: Metrics) -> None:
    shown = programs.run("sdiag", seconds=slurm.SECONDS)
    # The main scheduler's section comes first.
    for name, label, unit in (
        ("scheduler_cycle_seconds", "Last cycle", 1e6),
        ("accounting_backlog", "DBD Agent queue size", 1),
    ):
        if found := re.search(rf"^\s*{label}: *(\d+)", shown, re.MULTILINE):
            metrics.add(f"slurm_{name}", int(found[1]) / unit)


def _accounting(metrics: Metrics) -> None:
    if slurm.has_accounting():
        answer = programs.attempt("sacctmgr", "--noheader", "show", "cluster", seconds=slurm.SECONDS)
        metrics.add("slurm_accounting_up", int(not answer.status))


def _backup(metrics: Metrics) -> None:
    """Only a controller of ours can be backed up. Until its first backup, the time counts from its munge key."""
    if (paths.STATE / "slurm-last-good.json").exists():
        made = list((paths.STATE / "backups").glob("*.tar.gz")) or Path("/etc/munge").glob("munge.key")
        metrics.add("backup_timestamp_seconds", int(max((path.stat().st_mtime for path in made), default=0)))
