"""Asks Slurm, the head and Prometheus at once. One that does not answer is named."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from .. import files, paths, programs, slurm, topology
from ..errors import BadInput, Failure
from ..incidents.model import Incident
from ..jobs.prometheus import Prometheus
from ..repair import head
from ..usage import head as ledger

WEEK = 7 * files.DAY
ABOUT_JOBS = ("JobHangs", "GpuIdleInJob")


class RunningJob(NamedTuple):
    label: str
    user: str
    gpus: int


class Evidence(NamedTuple):
    """None stands for a source that is not set up, or did not answer."""

    nodes: list[slurm.Listed] | None = None
    incidents: Mapping[str, list[Incident]] | None = None  # by node, of the last week at least
    halted: str = ""
    alerts: list[dict[str, str]] | None = None  # the labels of each
    jobs: Mapping[str, RunningJob] = {}  # those that alerts name, by id
    preempted: Mapping[str, Any] | None = None
    fabric: topology.Topology = topology.Topology({})
    rails: Mapping[str, Mapping[str, str]] = {}
    missing: tuple[str, ...] = ()
    not_set_up: tuple[str, ...] = ()


def gather(since: float) -> Evidence:
    if not programs.installed("sinfo"):
        raise BadInput("Slurm is not installed here; run gpuops status on a login node")
    slurm.forget_callers_defaults()
    settings = files.load(paths.CONFIGURATION / "reports.json")
    # By name: how to ask it, and whether the cluster has it. Without settings, that is found out by asking.
    sources: dict[str, tuple[Callable[[], dict[str, Any]], Any]] = {
        "Slurm": (_nodes, True),
        "Controllers": (_controllers, True),
        "Incidents": (lambda: _incidents(since), settings.get("has_incidents", True)),
        "Alerts, and jobs that hang or are idle": (lambda: _alerts(settings), settings.get("prometheus_url")),
        "Preemptions": (lambda: ledger.ask("preempted", since=since), settings.get("has_ledger")),
    }
    with ThreadPoolExecutor(len(sources)) as pool:
        asked = {name: pool.submit(ask) for name, (ask, exists) in sources.items() if exists}
    found: dict[str, Any] = {}
    missing = []
    for name, future in asked.items():
        try:
            found.update(future.result())
            missing += [f"{name}: {line}" for line in found.pop("missing", ())]
        except Failure as failure:
            missing.append(f"{name}: {failure}")
    found.pop("format", None)
    absent = tuple(name for name in sources if name not in (*asked, "Preemptions"))
    return Evidence(**found, missing=tuple(missing), not_set_up=absent)


def _nodes() -> dict[str, Any]:
    nodes = slurm.nodes()
    if sum(node.is_out for node in nodes) < 2:
        return {"nodes": nodes}
    return {"nodes": nodes, "fabric": topology.load_or_flat(), "rails": topology.rails()}


def _controllers() -> dict[str, Any]:
    return {"missing": [f"slurmctld on {name} does not answer" for name in slurm.silent_controllers()]}


def _incidents(since: float) -> dict[str, Any]:
    answer = head.ask("history", since=min(since, time.time() - WEEK))
    return {"incidents": answer["nodes"], "halted": answer["halted"], "missing": answer["damaged"]}


def _alerts(settings: Mapping[str, Any]) -> dict[str, Any]:
    prometheus = Prometheus(settings)
    firing = prometheus.of_cluster("ALERTS", 'alertstate="firing"')
    found = prometheus.instant(f"{firing} or count({prometheus.of_cluster('gpuops:exporter:up')})", time.time())
    if all("alertname" in labels for labels, _ in found):
        raise Failure(f"Prometheus at {prometheus.url} has no readings of this cluster")
    hidden = ("__name__", "alertstate", "cluster")
    alerts = [{key: text for key, text in labels.items() if key not in hidden} for labels, _ in found if labels]
    if not any(alert["alertname"] in ABOUT_JOBS for alert in alerts):
        return {"alerts": alerts}
    try:
        return {"alerts": alerts, "jobs": _running_jobs()}
    except Failure as failure:
        return {"alerts": alerts, "missing": [str(failure)]}


def _running_jobs() -> dict[str, RunningJob]:
    """Asked as the caller, so that PrivateData holds."""
    rows = slurm.table("squeue", "--states=RUNNING", fields=("JobID", "JobArrayID", "UserName", "tres-alloc"))
    return {number: RunningJob(label, user, slurm.gpus_allocated(tres)) for number, label, user, tres in rows}
