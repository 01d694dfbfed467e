"""Why a Slurm job hangs, or hung: it asks a running job, and reads what an ended one has left."""

from __future__ import annotations

import os

from ... import output, slurm
from ...errors import BadInput, Failure
from ...jobs import nodes, said
from ...jobs.sources import Sources
from .. import store
from . import live, saved
from .verdict import Answer

READING_SECONDS = 1800


def build(name: str) -> Answer:
    slurm.forget_callers_defaults()
    return of_sources(Sources(name, with_metrics=False))


def of_sources(sources: Sources) -> Answer:
    entry = sources.entry
    if os.geteuid() not in (0, entry.uid):
        raise BadInput(f"only {entry.user} and root may look into job {entry.id}")
    if not sources.nodes:
        raise BadInput(f"job {entry.label or entry.id} has not run")
    if entry.state == "RUNNING":
        addresses = sources.addresses_of(sources.nodes)
        return live.judge(
            lambda question: nodes.ask(entry.id, addresses, question),
            lambda: said.by_run(entry, sources.records).errors,
        )
    found, places = said.by_run(entry, sources.records), []
    missing = [f"Its output: {found.problem}."] if found.problem else []
    try:
        places = store.directories_of(entry.id, entry.uid)
    except (Failure, OSError) as failure:
        missing.append(f"Its dumps: {failure}.")

    def judge() -> Answer:
        hung = any(record.get("hung") for record in sources.records)
        failed_at = None if entry.state == "COMPLETED" else entry.ended
        return saved.judge(places, found.errors, missing, sources.span[0], hung=hung, failed_at=failed_at)

    return dict(output.as_user(entry.uid or 0, None, judge, READING_SECONDS))
