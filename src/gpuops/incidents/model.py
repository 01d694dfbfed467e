"""An incident lasts from a fault of the hardware until the node is back in service. docs/repair.md has the format."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Optional, TypedDict

from ..findings import REMEDIES, WAIT, Finding, only_slows

MAX_FAULTS = 32
REPAIRED, CLEARED, BY_HAND, MERGED = "repaired", "cleared", "by hand", "merged"


class Fault(TypedDict):
    time: float
    message: str
    remedy: str
    gpu: int | None
    pci: str | None
    xid: int | None
    uuid: str | None
    serial: str | None
    under_load: bool  # the health check cannot see it


class Hit(TypedDict):
    id: int
    restart: int
    fault: str
    told: float | None
    moved: float | None


class Step(TypedDict):
    name: str
    started: float
    ended: float | None
    boot: str
    tries: int
    ok: bool | None  # None for a step that has not ended, or could not tell
    detail: str


class Incident(TypedDict):
    id: str
    revision: int  # rises with each change, so that the newer of two copies is known
    started: float
    drained: float | None
    ended: float | None
    outcome: str | None
    faults: list[Fault]
    jobs: list[Hit]
    steps: list[Step]
    counted: bool  # towards the cluster's limit
    claimed: bool  # the drain reason is repair's
    next: str


Identities = Mapping[Optional[str], Mapping[str, Any]]  # by PCI address


def begin(now: float) -> Incident:
    return Incident(
        id=f"{int(now)}-{os.urandom(3).hex()}",
        revision=0,
        started=now,
        drained=None,
        ended=None,
        outcome=None,
        faults=[],
        jobs=[],
        steps=[],
        counted=False,
        claimed=False,
        next="",
    )


def current(incidents: Sequence[Incident]) -> Incident | None:
    return next((incident for incident in incidents if not incident["ended"]), None)


def close(incident: Incident, outcome: str, now: float) -> None:
    incident["ended"], incident["outcome"], incident["next"] = now, outcome, ""


def fault_of(finding: Finding, identities: Identities, now: float, *, under_load: bool) -> Fault:
    identity = identities.get(finding.pci, {})
    return Fault(
        time=now,
        message=finding.message[:300],
        remedy=str(finding.remedy),
        gpu=finding.gpu,
        pci=finding.pci,
        xid=finding.xid,
        uuid=identity.get("uuid"),
        serial=identity.get("serial"),
        under_load=under_load,
    )


def kind(fault: Fault) -> tuple[object, ...]:
    """The same for two reports of one fault, whose counts and rates may differ. A new card has new faults."""
    return fault["uuid"] or fault["pci"], fault["xid"] or re.sub(
        r" \(\d+ times\)|(?<=[ (])[\d.]+(?=[ )])", "", fault["message"]
    )


def add_faults(incident: Incident, faults: Iterable[Fault]) -> None:
    for fault in faults:
        if len(incident["faults"]) < MAX_FAULTS and kind(fault) not in map(kind, incident["faults"]):
            incident["faults"].append(fault)


def hits(finding: Finding, gpus: Sequence[str]) -> bool:
    """A fault that names no single GPU is one of the whole node or its fabric."""
    return (finding.gpu is None or finding.pci in gpus) and not only_slows(finding.message)


def hit_of(incidents: Sequence[Incident], job_id: int, restart: int, since: float) -> Hit | None:
    """The newest. `since` is the start of the job's run. Slurm may have given its id to an earlier job."""
    recent = (incident for incident in reversed(incidents) if (incident["ended"] or since) >= since)
    return next(
        (hit for its in recent for hit in its["jobs"] if (hit["id"], hit["restart"]) == (job_id, restart)), None
    )


def remedy(faults: Iterable[Fault]) -> str:
    """The mildest one that covers them all."""
    return max((fault["remedy"] for fault in faults), key=REMEDIES.index, default=WAIT)


def headline(incident: Incident) -> str:
    """The first of its worst faults."""
    return max(incident["faults"], key=lambda fault: REMEDIES.index(fault["remedy"]))["message"]


def merged(ours: Iterable[Incident], theirs: Iterable[Incident]) -> list[Incident]:
    by_id = {its["id"]: its for its in sorted([*theirs, *ours], key=lambda incident: incident["revision"])}
    return sorted(by_id.values(), key=lambda incident: incident["started"])


def fold(incidents: Sequence[Incident], now: float) -> None:
    """A node without a disk finds its fault anew after a reboot, before the head has reminded it of the incident."""
    first, *later = [incident for incident in incidents if not incident["ended"]] or [begin(now)]
    for incident in later:
        add_faults(first, incident["faults"])
        first["jobs"] += incident["jobs"]
        close(incident, MERGED, now)


def awaits_proof(incidents: Sequence[Incident]) -> bool:
    """A fault that needs a cure is not gone just because it no longer shows, as after a reboot."""
    incident = current(incidents)
    return bool(incident and remedy(incident["faults"]) != WAIT)
