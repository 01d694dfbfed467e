"""What the hooks know, as metrics: who holds which GPU, the kernel's Xids, and their own results."""

from __future__ import annotations

import time

from .. import files, locks, paths, state
from ..findings import FAIL, WARN
from ..health import fabric, memory
from ..monitoring.textfile import Metrics
from . import log
from .run import Run

HOOKS = ("prolog", "epilog", "health")
# As long as the exporter shows one.
APPLICATION_XID_SECONDS = 300


def publish(run: Run) -> None:
    """Nothing here may fail a hook."""
    if not paths.METRICS.is_dir():
        return
    try:
        with locks.held(locks.METRICS):
            metrics = Metrics()
            _jobs(metrics, run)
            _xids(metrics, run)
            _ports(metrics, run)
            _results(metrics, run)
            metrics.publish("hooks")
    except Exception as error:
        log.problem(f"{run}: the metrics were not written: {error!r}")


def _jobs(metrics: Metrics, run: Run) -> None:
    for kept in map(state.load, state.job_ids()):
        record = kept["record"] if kept.get("started") else {"gpus": []}
        for gpu in record["gpus"]:
            # Anyone on the cluster can read metrics.
            owner = {} if run.settings.private_jobs else {"user": record["user"], "account": record["account"]}
            metrics.add("gpu_job", 1, gpu=gpu["index"], UUID=gpu["uuid"], job_id=record["job"], **owner)


def _xids(metrics: Metrics, run: Run) -> None:
    gpus = {gpu["pci"]: {"gpu": index, "UUID": gpu["uuid"]} for index, gpu in enumerate(run.settings.gpus or ())}
    for event, count in memory.snapshot().events(since=time.time() - APPLICATION_XID_SECONDS):
        if event.xid and event.xid not in run.settings.ignored_xids:
            which = gpus.get(event.pci, {"gpu": event.pci})
            metrics.add("gpu_xid", count, **which, xid=event.xid, **{"class": event.severity})


def _ports(metrics: Metrics, run: Run) -> None:
    """The node exporter reports no port at all if it cannot read one of them."""
    for name in fabric.expected_ports(run.settings):
        device, _, port = name.partition(":")
        metrics.add("port_active", int(fabric.is_active(name)), device=device, port=port)


def _results(metrics: Metrics, run: Run) -> None:
    path = paths.RUNTIME / "hook-results.json"
    results = files.load_or_empty(path) or {hook: {"passed": 0, "failed": 0, "seconds": 0} for hook in HOOKS}
    results[run.hook]["failed" if run.failed else "passed"] += 1
    results[run.hook]["seconds"] = round(sum(step["ms"] for step in run.steps) / 1000, 4)
    files.save(path, results)
    for hook, own in results.items():
        metrics.add("hook_duration_seconds", own["seconds"], hook=hook)
        for result in ("passed", "failed"):
            metrics.add("hook_runs_total", own[result], hook=hook, result=result)
    for severity in (FAIL, WARN):
        metrics.add("health_findings", sum(found.severity == severity for found in run.findings), **{"class": severity})
