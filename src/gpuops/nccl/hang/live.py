"""Judges a running job from two looks at all its nodes, since a healthy job's ranks differ at any one moment."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors_in_output import PEER_GONE, TIMEOUT, TOLD, Error
from ...jobs.nodes import Answers
from ...text import MAX_NAMED, plural, some
from ..flight.asking import NOBODY_LISTENS
from ..flight.reader import Origin
from . import ranks, ras, verdict
from .verdict import Answer, Evidence

PAUSE_SECONDS = 1.5
Process = Mapping[str, Any]


def judge(ask: Callable[[str], Answers], errors: Callable[[], list[Error]]) -> Answer:
    """`ask` puts a question to every node at once."""
    first = ask("look")
    time.sleep(PAUSE_SECONDS)
    second = ask("stacks")
    missing = [f"{some(sorted(second.silent))} did not answer: {min(second.silent.values())}."] if second.silent else []
    earlier = {(its["host"], its["pid"]): its["digest"] for its in _processes(first)}
    said, programs = errors(), _programs(_processes(second))
    counts: list[ras.Counts] = [
        next((node["ras"] for node in look.records if node["ras"]), {}) for look in (first, second)
    ]
    by_nccl = all(counts) and _launched(counts[1]) > _launched(counts[0])
    if not programs:
        missing.append(NOBODY_LISTENS)
        behind = list(ras.remarks(counts[1]))[:MAX_NAMED]
        return verdict.judge(Evidence(errors=said, missing=missing, live=True, progressed=by_nccl, behind=behind))
    answers = []
    for step, program in programs:
        # Several programs share the output, so it cannot be said whose rank wrote a line.
        evidence = Evidence(errors=said if len(programs) == 1 else [], missing=list(missing), live=True)
        for its in program:
            _add(evidence, its, earlier.get((its["host"], its["pid"])))
        # A rank that answers has got over its errors, or has been restarted since.
        evidence.errors = [its for its in evidence.errors if its.rank not in evidence.ranks and not _is_old_news(its)]
        evidence.progressed |= by_nccl and len(programs) == 1 and not evidence.ranks
        if not second.silent and len(programs) == 1:
            _add_the_dead(evidence, step, second.records)
        if mute := len(program) - len(evidence.ranks) - len(evidence.stopped):
            evidence.missing.append(
                f"{plural(mute, 'rank')} wrote no dump when asked. Is the dump root full, or not in the container?"
            )
        answers.append(verdict.judge(evidence))
    return verdict.most_telling(answers)


def _is_old_news(error: Error) -> bool:
    """No rank outlives these for long."""
    return error.rank is None and error.kind in (TIMEOUT, PEER_GONE, TOLD)


def _launched(counts: ras.Counts) -> int:
    return sum(max(its.values(), default=0) for its in counts.values())


def _processes(look: Answers) -> list[Process]:
    return [{**its, "host": node["hostname"]} for node in look.records for its in node["processes"]]


def _programs(found: list[Process]) -> list[tuple[str, list[Process]]]:
    """By step. Two launchers with the same ranks are told apart if each stays on its node."""
    steps = defaultdict(list)
    for its in found:
        steps[Path(its["prefix"]).parent.name].append(its)
    programs = []
    for step, own in steps.items():
        launchers = defaultdict(list)
        for its in own:
            launchers[its["host"], its["launcher"]].append(its)
        apart = len({its["rank"] for its in own}) < len(own)
        programs += [(step, program) for program in (launchers.values() if apart else [own])]
    return programs


def _add(evidence: Evidence, process: Process, earlier: Mapping[str, Any] | None) -> None:
    number, digest = int(process["rank"]), process["digest"]
    evidence.origins[number] = origin = Origin(number, process["host"], None, process["launcher"], process["pid"])
    evidence.stacks[number] = process.get("stack", [])
    if process["stopped"]:
        evidence.stopped.add(number)
    if digest:
        evidence.ranks[number] = ranks.from_digest(origin, digest, process["time"])
        evidence.progressed |= bool(earlier and _finished(earlier) != _finished(digest))


def _finished(digest: Mapping[str, Any]) -> object:
    """Its last operation that has ended. A host may go on launching while its GPU hangs."""
    done = [its for its in ranks.operations_of(digest) if its.state == ranks.COMPLETED]
    return done and (done[-1].look, done[-1].number)


def _add_the_dead(evidence: Evidence, step: str, nodes: Sequence[Mapping[str, Any]]) -> None:
    own = re.compile(
        rf"gpuops-\d+\.{step.partition('.')[0] if step[:1].isdigit() else '[0-9]{10}'}-[0-9a-f]+-(\d+)\.pipe"
    )
    for node in nodes:
        for number in (int(pipe[1]) for pipe in map(own.fullmatch, node["pipes"]) if pipe):
            if number not in evidence.origins and number < evidence.size:
                evidence.gone.add(number)
                evidence.origins[number] = Origin(number, node["hostname"])
