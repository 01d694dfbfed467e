"""From a job's sources to the report, as plain data."""

from __future__ import annotations

import os
import statistics
from typing import Any

from .. import topology
from ..errors import Failure
from . import gpus, prometheus, verdict
from .nodes import Record
from .sources import Sources
from .story import Story

Report = dict[str, Any]

NOT_PROFILED = "NCCL: the job was not profiled; --nccl-inspector does that, and gpuops nccl report asks a running job"


def build(sources: Sources, *, with_nccl: bool = True) -> Report:
    started, ended = sources.span
    entry = sources.entry
    report = {
        "job": entry.id,
        **Story(sources).as_json(),
        **{key: getattr(entry, key) for key in ("name", "state", "user", "account", "partition", "cpus")},
        "started": started if sources.nodes else None,
        "seconds": round(ended - started, 1) if sources.nodes else None,
        "nodes": sources.nodes,
        **_spread(sources.nodes),
        "silent_nodes": sources.silent,
        "earlier_run": sources.earlier_run,
        "parts_may_be_missing": sources.forgetful,
        "label": entry.label or str(entry.id),
        "parts": {part.label: part.state for part in sources.parts if len(sources.parts) > 1},
        **{f"{key}s": sorted({record[key] for record in sources.records} - {None}) for key in ("driver", "kernel")},
        **{key: _mean([value for _, value in sources.measures.get(key, ())]) for key in prometheus.OF_NODES},
        "gpus": gpus.of(sources),
        "node_findings": list(dict.fromkeys(_node_findings(sources.records))),
        "stragglers": [],
        "nccl": None,
        "hang": None,
        "missing": list(sources.missing),
    }
    if with_nccl and sources.nodes:
        _add_nccl(report, sources)
    if report["cause"] == "hang" and with_nccl and os.geteuid() in (0, entry.uid):
        _add_hang(report, sources)
    return {"verdict": verdict.sentences(report), **report}


def _spread(nodes: list[str]) -> dict[str, list[str] | None]:
    """By the topology of today. None if a node's place is not known."""
    known = topology.load_or_flat() if nodes[1:] else topology.Topology({})
    places = sorted({known.place_of[node] for node in nodes}) if nodes and known.place_of.keys() >= set(nodes) else None
    return {"leaves": None if known.is_blocks else places, "blocks": places if known.is_blocks else None}


def _add_hang(report: Report, sources: Sources) -> None:
    from ..nccl.hang import of_job

    try:
        report["hang"] = answer = of_job.of_sources(sources)
    except (Failure, OSError) as failure:
        report["missing"].append(f"The rank that it waits for: {failure}")
    else:
        if answer["culprits"]:
            report["why"][0] += f" {answer['verdict'][0]}"


def _mean(values: list[float]) -> float | None:
    return statistics.fmean(values) if values else None


def _node_findings(records: list[Record]) -> list[str]:
    about_node = ((record, finding) for record in records for finding in record["findings"] if "gpu" not in finding)
    return [
        f"{record['node']}: {finding['message']}" for record, finding in about_node if finding["severity"] != "info"
    ]


def _add_nccl(report: Report, sources: Sources) -> None:
    from ..nccl import store

    try:
        places = store.directories_of(sources.entry.id, sources.entry.uid) if store.settings() else []
    except (Failure, OSError):
        places = []
    if not places:
        report["missing"].append(NOT_PROFILED)
        return
    from ..nccl import of_job
    from ..nccl import report as nccl

    try:
        for place in places if os.geteuid() else ():
            next(place.iterdir(), None)
        report["nccl"] = of_job.as_owner(places)
    except PermissionError:
        report["missing"].append("NCCL: only the job's owner can read its dumps")
    except nccl.NoFiles:
        report["missing"].append(NOT_PROFILED)
    except (Failure, OSError) as failure:
        report["missing"].append(f"NCCL: {failure}")
    else:
        report["stragglers"] = [{**late, **gpus.trace(late, sources.records)} for late in report["nccl"]["stragglers"]]
