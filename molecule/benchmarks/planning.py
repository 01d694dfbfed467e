"""The controller's own work when every node has answered, without Ansible and without a lab."""

from __future__ import annotations

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, cast

from plugins.module_utils._components._facts import Facts, KeptOnHead
from plugins.plugin_utils._checks import _groups
from plugins.plugin_utils._model._settings import Settings
from plugins.plugin_utils._planner import _plan
from plugins.plugin_utils._software._survey import Survey
from plugins.plugin_utils._steps._store import Store

from . import large_cluster
from .scale import GROWTH, LARGE, LIMIT_SECONDS, SMALL
from .timing import judge

ROUNDS = 7


def facts(record: dict[str, Any]) -> dict[str, Any]:
    nvidia = {"nvswitches": 0, "loaded": "580.105.08", "library": "580.105.08", "dcgm": None, "slurm_can_detect": False}
    nvidia.update(device_ids=[], nvswitch_bridges=0, toolkit=None)
    return {
        **record,
        **{key: [] for key in ("missing_programs", "jobs_with_changes", "adapters")},
        **{key: {} for key in ("unusable_gpus", "ids")},
        **dict.fromkeys(("default_address", "joined", "tcpxo")),
        **dict.fromkeys(("systemd", "slurmd_active"), True),
        "placement": {"leaves": {}, "clique": None, "lacks": None},
        "addresses": [record["address"]],
        "os": "debian 13",
        "architecture": "x86_64",
        "cgroup_version": 2,
        "slurm_installed": {"slurm-wlm-basic-plugins": record["slurm_version"]},
        "time": time.time(),
        "nvidia": {**nvidia, "gpus_on_bus": len(record["gpus"])},
    }


def planner(count: int) -> Callable[[], None]:
    nodes = large_cluster.nodes(count)
    kinds = {"head": large_cluster.KINDS[-1], **nodes}
    stored = {host: large_cluster.record(host, kinds[host], number, "24.11.5") for number, host in enumerate(kinds)}
    groups = {kind.group: [host for host in nodes if nodes[host] is kind] for kind in large_cluster.KINDS}
    groups.update(slurm_head=["head"], slurm_compute=list(nodes))

    def variables(host: str) -> dict[str, Any]:
        return {**large_cluster.GROUP_VARIABLES["all"], **large_cluster.GROUP_VARIABLES.get(kinds[host].group, {})}

    def survey(host: str, settings: Settings) -> Survey:
        return Survey(host, settings, cast(Facts, facts(stored[host])), (0, 0), frozenset({"all", "slurm"}))

    surveys = {host: survey(host, settings) for host, settings in _groups.read(groups, variables).settings.items()}
    kept = cast(KeptOnHead, {"records": stored, "builds": {}, "versions": {}, "site": None, "has_run": True})
    kept.update({"reports": {}, "has_own_topology": False})

    def plan() -> None:
        with tempfile.TemporaryDirectory() as scratch:
            Store(Path(scratch)).put_plan(_plan.plan(_groups.read(groups, variables), kept, surveys))

    return plan


def seconds(work: Callable[[], None], times: int) -> float:
    start = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - start) / times


def megabytes(work: Callable[[], None]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> bool:
    small, large = planner(SMALL), planner(LARGE)
    # Ten small plans against one large one, so that both meet the same noise.
    rounds = [(seconds(small, 10), seconds(large, 1)) for _ in range(ROUNDS)]
    small_s, large_s = map(median, zip(*rounds))
    small_mb, large_mb = megabytes(small), megabytes(large)
    print(f"{SMALL} nodes: {small_s:.2f} s, {small_mb:.1f} MB; {LARGE} nodes: {large_s:.2f} s, {large_mb:.1f} MB")
    limits = [
        judge(f"seconds for {LARGE} nodes", large_s, LIMIT_SECONDS),
        judge("time, for ten times the nodes", large_s / small_s, GROWTH),
        judge("memory, for ten times the nodes", large_mb / small_mb, GROWTH),
    ]
    return all(limits)
