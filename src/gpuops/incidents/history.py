"""This node's incidents, in one file. The head keeps a copy."""

from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import files, locks, paths, state
from ..errors import Failure
from ..findings import Finding, hardware_faults
from . import model
from .model import Hit, Incident

FORMAT, MAX_INCIDENTS = 1, 200
# Under /run: a file that is touched to wake the watcher, and what the head is known to have.
NEWS, SENT = "incident-news", "sent-to-head.json"


def path() -> Path:
    return paths.STATE / "incidents.json"


def identities_path() -> Path:
    """Serial numbers are read while the GPUs are well, since one that has failed no longer answers."""
    return paths.STATE / "gpu-identities.json"


def read(source: Path) -> list[Incident]:
    stored = files.load(source)
    if stored and stored.get("format") != FORMAT:
        raise Failure(f"{source} was written by a later gpuops; run site")
    return list(stored.get("incidents", []))


def read_or_set_aside(source: Path) -> list[Incident]:
    """The node and the head each get a damaged history back from the other, and no repair starts before that."""
    try:
        return read(source)
    except files.Damaged:
        source.replace(source.with_suffix(".damaged"))
        return []


def write(target: Path, incidents: list[Incident]) -> None:
    files.save(target, {"format": FORMAT, "incidents": incidents}, 0o600, durable=True)


@contextlib.contextmanager
def updated(*, wakes_watcher: bool = True) -> Iterator[list[Incident]]:
    with locks.held(locks.INCIDENTS):
        incidents = read_or_set_aside(path())
        before = {incident["id"]: json.dumps(incident) for incident in incidents}
        yield incidents
        changed = [incident for incident in incidents if json.dumps(incident) != before.get(incident["id"])]
        for incident in changed:
            incident["revision"] += 1
        if changed:
            write(path(), incidents[-MAX_INCIDENTS:])
        if changed and wakes_watcher:
            (paths.RUNTIME / NEWS).touch()


def load() -> list[Incident]:
    with updated() as incidents:
        return incidents


def note(findings: Iterable[Finding], *, under_load: bool = False) -> None:
    """Adds the faults of the hardware to the open incident, with the jobs that they hit. Repeating it adds nothing."""
    if not (found := hardware_faults(findings)):
        return
    now, identities = time.time(), files.load_or_empty(identities_path()).get("gpus", {})
    running = [kept["record"] for kept in map(state.load, state.job_ids()) if kept.get("started")]
    with updated() as incidents:
        if not (incident := model.current(incidents)):
            incidents.append(incident := model.begin(now))
        model.add_faults(incident, (model.fault_of(its, identities, now, under_load=under_load) for its in found))
        for record in running:
            gpus = [gpu["pci"] for gpu in record["gpus"]]
            cause = next((finding for finding in found if model.hits(finding, gpus)), None)
            if cause and not model.hit_of([incident], record["job"], record["restart"], record["started"]):
                incident["jobs"].append(_hit(record, cause))


def note_past(findings: Sequence[Finding], record: Mapping[str, Any]) -> None:
    """For a fault that was over before anyone saw it, and that has hit the job of this record."""
    now = time.time()
    with updated() as incidents:
        if findings and not model.hit_of(incidents, record["job"], record["restart"], record["started"]):
            incidents.append(incident := model.begin(now))
            model.add_faults(incident, (model.fault_of(finding, {}, now, under_load=False) for finding in findings))
            incident["jobs"].append(_hit(record, findings[0]))
            model.close(incident, model.CLEARED, now)


def _hit(record: Mapping[str, Any], cause: Finding) -> Hit:
    return Hit(id=record["job"], restart=record["restart"], fault=cause.message[:300], told=None, moved=None)


def note_drained() -> None:
    with updated() as incidents:
        if incident := model.current(incidents):
            incident["drained"] = incident["drained"] or time.time()


def close(outcome: str) -> None:
    with updated() as incidents:
        if incident := model.current(incidents):
            model.close(incident, outcome, time.time())
