"""The report on a Slurm job: it asks a running job for its dumps, and says how each late rank's GPU fared."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Any

from .. import slurm, topology
from ..errors import BadInput, Failure
from ..jobs import gpus, nodes
from ..jobs.sources import Sources
from ..shared import hostlist
from ..text import MAX_NAMED, plural, some
from . import report, store, verdict
from .flight.asking import NOBODY_LISTENS

READING_SECONDS = 6 * 3600


def build(name: str, *, since_seconds: float | None, with_plots: bool) -> report.Report:
    store.root(name)
    slurm.forget_callers_defaults()
    sources = None
    with contextlib.suppress(Failure):  # dumps outlast what Slurm and the nodes remember
        sources = Sources(name)
    if not sources and not name.isdecimal():
        raise BadInput(f"Slurm knows no job {name}; give its plain id")
    job_id = int(name) if name.isdecimal() or not sources else sources.entry.id
    notes = _ask(sources, job_id) if sources else []
    try:
        result = as_owner(store.directories_of(job_id), since_seconds=since_seconds, with_plots=with_plots)
    except BadInput as refusal:
        raise BadInput(" ".join([f"{refusal}.", *notes]) if notes else refusal) from None
    if result["conclusion"] == "unknown":
        result["missing"] += notes
    if sources and sources.entry.id == job_id:
        for late in (*result["stragglers"], *result["suspects"]):
            late.update(gpus.trace(late, sources.records))
        for late in (*result["stragglers"][:MAX_NAMED], *result["suspects"][:MAX_NAMED]):
            late.update(gpus.state(sources, late["uuid"], late["since"], late["until"]) if late["uuid"] else {})
        result["switches"] = slow_switches(result, sources.nodes, topology.load_or_flat())
    return {**result, "verdict": verdict.sentences(result)}


def slow_switches(result: report.Report, nodes: list[str], known: topology.Topology) -> list[dict[str, Any]]:
    """A rank whose own host or GPU is known to be late says nothing about the network."""
    late = {entry["host"] for entry in result["stragglers"] if not entry["side"]}
    late |= {host for link in result["slow_links"] for host in link["hosts"]}
    by_node = {host if host in nodes else host.partition(".")[0]: host for host in filter(None, late)}
    return [
        {"switch": place, "hosts": [by_node[node] for node in own]}
        for place, own in known.shared_by(by_node, nodes).items()
    ]


def _ask(sources: Sources, job_id: int) -> list[str]:
    """Returns what went wrong."""
    running = [part for part in sources.parts if part.id == job_id and part.state == "RUNNING"]
    if not running or os.geteuid() not in (0, running[0].uid):
        return []
    answers = nodes.ask(job_id, sources.addresses_of(hostlist.expand(running[0].nodes)), "flight")
    asked, dumped = (sum(answer[key] for answer in answers.records) for key in ("asked", "dumped"))
    notes = (
        [f"{some(sorted(answers.silent))} could not be asked for dumps: {min(answers.silent.values())}."]
        if answers.silent
        else []
    )
    if dumped < asked:
        notes.append(
            f"{plural(asked - dumped, 'rank')} did not write a dump when asked. The dump root may be full, "
            "or not mounted in the job's container."
        )
    if not asked and not answers.silent:
        notes.append(NOBODY_LISTENS)
    return notes


def as_owner(places: list[Path], **options: Any) -> report.Report:
    """Root reads a job's dumps as its user: a file server may squash root, and the files may be links to anything."""
    if os.geteuid() or not places[0].stat().st_uid:
        return report.build(places, **options)

    def build_or_refuse(_: Path) -> dict[str, Any]:
        try:
            return report.build(places, **options)
        except (BadInput, OSError) as refusal:
            return {"refusal": str(refusal), "no_files": isinstance(refusal, report.NoFiles)}

    result: report.Report = store.as_owner(places[0], build_or_refuse, READING_SECONDS)
    if "refusal" in result:
        raise (report.NoFiles if result["no_files"] else BadInput)(result["refusal"])
    return result
