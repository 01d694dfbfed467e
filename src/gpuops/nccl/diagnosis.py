"""Joins what Inspector and Flight Recorder say about each run."""

from __future__ import annotations

from dataclasses import replace

from . import coverage, durations, lateness
from .database import Database
from .findings import Findings, Late, Rank
from .flight import timed
from .flight.hosts import Hosts
from .flight.worlds import World
from .links import SlowCommunicator
from .measures import Job, Run

GET_FLIGHT = (
    "PyTorch's Flight Recorder sees every operation. Run this command on the job's id while the job runs, and it asks "
    "for those dumps."
)
GET_TIMES = (
    "No host is late to launch, but a slow GPU does not show in these dumps. "
    "Run the job with TORCH_NCCL_ENABLE_TIMING=1{}, and ask again while it runs."
)
NOBODY_WAITED = "its host pauses, but Inspector does not show that the others wait for it"
STUCK = "Going by the dump files' times, an operation had been under way for many steps, so the job may hang."
CLOCKS_US = 300e6  # munge fails beyond this


def of_inspector(
    database: Database, job: Job, slow: list[SlowCommunicator], worlds: list[World], *, with_curves: bool
) -> list[Findings]:
    """Takes the worlds that it uses out of the list."""
    late, found = lateness.find(database, job), []
    for run in job.runs:
        world = _same_program(run, job.runs, worlds)
        passes = bool(world and world.has_hidden_waits)
        judge = durations.Judge.of_inspector(database, run)
        own_links = [entry for entry in slow if entry.communicator.members[0].process in judge.who]
        judge.judge(late[run], own_links, coverage.examine(run, known_to_pass_messages=passes))
        if with_curves:
            judge.add_curves()
        if world:
            worlds[:] = [other for other in worlds if other is not world]
            found.append(of_world(world, judge.findings, with_curves=with_curves))
        else:
            unsure = not judge.findings.stragglers and coverage.HIDDEN in judge.findings.missing
            judge.findings.missing += [GET_FLIGHT] if unsure else []
            found.append(judge.findings)
    return found


def _same_program(run: Run, runs: list[Run], worlds: list[World]) -> World | None:
    def fits(one: Run, world: World) -> bool:
        (start, end), (first, last) = one.span, world.span_us
        same = world.step == one.processes[0].step and world.size == len(one.processes)
        return same and start - CLOCKS_US <= last and first <= end + CLOCKS_US

    fitting = [world for world in worlds if fits(run, world)]
    return fitting[0] if len(fitting) == 1 and sum(fits(other, fitting[0]) for other in runs) == 1 else None


def of_world(world: World, inspector: Findings | None = None, *, with_curves: bool) -> Findings:
    hosts = Hosts(world)
    if inspector:
        _share_names(hosts, inspector.ranks)
    if inspector and inspector.conclusion != "unknown":
        findings = inspector
        if inspector.conclusion == "none":
            findings.suspects += [replace(late, doubt=NOBODY_WAITED) for late in hosts.findings.stragglers]
    elif timed.available(world):
        findings = _with_times(hosts.findings, timed.judge(hosts, with_curves=with_curves))
    else:
        findings = hosts.findings
        if not findings.stragglers and not findings.suspects and findings.pace:
            findings.missing.append(
                GET_TIMES.format("" if inspector or world.has_hidden_waits else " or --nccl-inspector")
            )
    if inspector and findings is not inspector and findings.conclusion == "unknown":
        findings.missing[:0] = inspector.missing
        findings.suspects += [late for late in inspector.suspects if not _among(late, findings.suspects)]
    for late in findings.stragglers:
        hosts.explain(late)
    findings.missing += [STUCK] if findings.conclusion == "none" and world.stuck else []
    return findings


def _share_names(hosts: Hosts, ranks: list[Rank]) -> None:
    """Inspector knows hosts and pids, and Flight Recorder global ranks."""
    by_process = {(who.host, who.pid): rank for rank, who in hosts.who.items()}
    for who in ranks:
        if who.pid and (who.host, who.pid) in by_process:
            who.rank, who.rank_inferred = by_process[who.host, who.pid], False
        own = hosts.who.get(who.rank) if who.rank is not None else None
        if own and own.host in (None, who.host) and not own.pid:
            own.host, own.pid, own.rank_inferred = who.host, who.pid, who.rank_inferred


def _among(late: Late, others: list[Late]) -> bool:
    return any(other.who.rank == late.who.rank for other in others)


def _with_times(pauses: Findings, times: Findings) -> Findings:
    """A pause is the clearer evidence, and explains a stage that seems to work longer."""
    measured = {late.who: late.delay for late in times.stragglers if late.delay.steps}
    for late in pauses.stragglers:
        late.delay = measured.get(late.who, late.delay)
    more = [
        x for x in times.stragglers if not _among(x, pauses.stragglers) and (x.delay.steps or not pauses.stragglers)
    ]
    stragglers = pauses.stragglers + more
    curves = times.curves if times.curves and not pauses.stragglers else pauses.curves
    for late in (late for late in more if not late.delay.steps):
        curves[late.who] = [(step, late.delay.typical_us) for step in range(times.steps)]
    return replace(
        times,
        stragglers=stragglers,
        suspects=[] if stragglers else times.suspects or pauses.suspects,
        missing=pauses.missing + times.missing,
        curves=curves,
    )
