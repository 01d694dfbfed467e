"""Slurm's nodes, queue and scheduler, as metrics."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Sequence

from .. import programs, slurm
from ..errors import Failure
from ..repair import limit
from .textfile import Metrics


def main(_: Sequence[str]) -> int:
    metrics, up = Metrics(), 1
    try:
        _nodes(metrics)
        _jobs(metrics)
        _scheduler(metrics)
    except Failure as failure:
        print(failure, file=sys.stderr)
        metrics, up = Metrics(), 0
    metrics.add("repair_halted", int(bool(limit.load().halted)))
    metrics.add("slurm_up", up)
    metrics.add("slurm_collected_timestamp_seconds", int(time.time()))
    metrics.publish("slurm")
    return 0


def summary(complete_state: str) -> str:
    """One word for a state such as mixed+drain."""
    flags = set(complete_state.lower().split("+"))
    if flags & {"powered_down", "powering_up", "powering_down", "future", "reboot_issued"}:
        return "off"
    if flags & {"drain", "fail"} and not flags & {"invalid_reg"}:
        return "draining" if flags & {"allocated", "mixed", "completing"} else "drained"
    if flags & {"down", "not_responding", "invalid_reg", "error"}:
        return "down"
    return complete_state.lower().partition("+")[0]


def _nodes(metrics: Metrics) -> None:
    rows = slurm.table("sinfo", "--Node", fields=("NodeList", "StateComplete", "Gres", "GresUsed", "Reason"))
    # A node is listed once per partition.
    for node, flags, gres, used, reason in {row[0]: row for row in rows}.values():
        state = summary(flags)
        # Without accounting, some releases go on showing the reason after a node has been resumed.
        shown = reason if state in ("down", "drained", "draining") and reason != "none" else ""
        metrics.add("slurm_node", 1, slurm_node=node, state=state, reason=shown)
        metrics.add("slurm_node_gpus", slurm.gpus_in(gres), slurm_node=node)
        metrics.add("slurm_node_gpus_allocated", slurm.gpus_in(used), slurm_node=node)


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
