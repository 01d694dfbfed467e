"""Tells root causes from their victims.

A victim is late in one communicator because it waited in another, so over all its communicators it spends as long
inside NCCL as its peers do. A root cause spends that time outside.
"""

from __future__ import annotations

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .lateness import MATTERS, Lateness
from .links import SlowCommunicator
from .measures import Communicator, Job, Member, Process

# A rank is a victim if its waiting elsewhere covers this much of its lateness.
EXPLAINED = 0.6
# Healthy GPUs differ in speed by less than this, which must not turn a victim into a cause.
SPEED_SPREAD = 0.02
MAX_CHAIN, MAX_REASONS = 8, 3


class Victim(NamedTuple):
    lateness: Lateness
    waited_for: Process | None  # None for a slow link, or a wait that has no known cause
    how: str


class Causes(NamedTuple):
    stragglers: list[Lateness]  # worst first, one per process
    victims: dict[Process, Victim]
    slow_stages: list[Lateness]

    def chain(self, process: Process) -> list[Process]:
        """From this victim to whoever it waited for, and on to the root cause."""
        chain = [process]
        while (victim := self.victims.get(chain[-1])) and victim.waited_for and len(chain) < MAX_CHAIN:
            if victim.waited_for in chain:
                break
            chain.append(victim.waited_for)
        return chain


def find(job: Job, late: list[Lateness], slow: list[SlowCommunicator]) -> Causes:
    waits = _Waits(late, slow)
    roots: dict[Process, Lateness] = {}
    victims: dict[Process, Victim] = {}
    for lateness in sorted(late, key=lambda entry: -entry.total_us):
        if victim := waits.excuse(lateness):
            victims.setdefault(lateness.member.process, victim)
        else:
            roots.setdefault(lateness.member.process, lateness)
    for lateness in _late_senders(job):
        roots.setdefault(lateness.member.process, lateness)
    for victim in list(_other_stages(job, roots, late)):
        victims[victim.lateness.member.process] = victim
        del roots[victim.lateness.member.process]
    stages = [roots.pop(process) for process in _whole_stages(job, roots)]
    victims = {process: _traced(victim, roots) for process, victim in victims.items() if process not in roots}
    return Causes(sorted(roots.values(), key=lambda entry: -entry.total_us), victims, stages)


class _Reason(NamedTuple):
    us: float
    rate: float
    process: Process | None
    how: str


class _Waits:
    def __init__(self, late: list[Lateness], slow: list[SlowCommunicator]) -> None:
        self.slow = {entry.communicator: entry for entry in slow}
        self.late: dict[Communicator, list[Lateness]] = defaultdict(list)
        for lateness in sorted(late, key=lambda entry: -entry.total_us):
            self.late[lateness.member.communicator].append(lateness)
        self._usual: dict[Communicator, tuple[float, float]] = {}

    def excuse(self, lateness: Lateness) -> Victim | None:
        member, process = lateness.member, lateness.member.process
        reasons = [reason for other in process.members if other is not member for reason in self._reasons(other)]
        usual_here, usual_elsewhere = self._usual_times(member.communicator)
        more_elsewhere = process.busy_us - member.busy_us - usual_elsewhere
        # A wait that comes far more often than the lateness is not its cause.
        known = sum(reason.us for reason in reasons if reason.rate <= 1.6 * lateness.rate)
        # Totals carry every rank's noise, so alone they excuse only a delay that is large beside it.
        messages = any(other.passes_messages for other in process.members)
        waited = max(known, more_elsewhere if messages or lateness.share >= SPEED_SPREAD else 0)
        own = usual_here - member.busy_us - more_elsewhere
        enough = EXPLAINED * lateness.total_us
        if waited < enough or own >= max(enough, SPEED_SPREAD * process.wall_us):
            return None
        if known >= enough:
            main = max(reasons, key=lambda reason: reason.us)
            return Victim(lateness, main.process, main.how)
        return Victim(lateness, None, "in sends and receives" if messages else "in other communicators")

    def _reasons(self, member: Member) -> Iterator[_Reason]:
        communicator = member.communicator
        if communicator in self.slow:
            yield _Reason(self.slow[communicator].lost_us, 0, None, f"on a slow link among {communicator.kind}")
        own = next((entry.total_us for entry in self.late[communicator] if entry.member is member), 0)
        for entry in self.late[communicator][:MAX_REASONS]:
            if entry.total_us > own:
                yield _Reason(entry.total_us - own, entry.rate, entry.member.process, f"among {communicator.kind}")

    def _usual_times(self, communicator: Communicator) -> tuple[float, float]:
        """Of its punctual ranks: their time in this communicator, and in all others."""
        if communicator not in self._usual:
            late = {entry.member for entry in self.late[communicator]}
            punctual = [member for member in communicator.members if member not in late] or communicator.members
            self._usual[communicator] = (
                statistics.median(member.busy_us for member in punctual),
                statistics.median(member.process.busy_us - member.busy_us for member in punctual),
            )
        return self._usual[communicator]


def _late_senders(job: Job) -> Iterator[Lateness]:
    """Sends and receives cannot be matched between ranks, so a bare pipeline's slow stage shows only in the totals."""
    for communicator in job.communicators.values():
        members = communicator.members
        others = (other for member in members for other in member.process.members)
        bare = all(other.passes_messages or other.communicator.ranks == communicator.ranks for other in others)
        if len(members) < 2 or not bare or not all("Recv" in member.tallies for member in members):
            continue
        least, second, *_ = sorted(members, key=lambda member: member.process.busy_us)
        deficit, receives = second.process.busy_us - least.process.busy_us, least.tallies["Recv"].seen
        # Where records were lost, the totals are only estimates.
        doubt = 3 * second.process.busy_us * math.sqrt((least.process.for_losses - 1) / receives)
        if deficit >= MATTERS * least.process.wall_us + doubt:
            yield Lateness(least, deficit / receives, receives, receives, deficit)


def _other_stages(job: Job, roots: dict[Process, Lateness], late: list[Lateness]) -> Iterator[Victim]:
    """A straggler holds up its replica's other stages, whole tensor groups at a time.

    The totals miss that where sends and receives were lost, or not recorded at all, as before NCCL 2.30.
    """
    places = defaultdict(list)
    for lateness in late:
        places[lateness.member.process].append(lateness)

    def seat(member: Member) -> tuple[int, int]:
        return member.rank, member.communicator.ranks

    def groups(process: Process) -> list[Member]:
        return [m for m in process.members if 1 < m.communicator.ranks < len(job.processes) and not m.passes_messages]

    def whole_group_late(lateness: Lateness) -> bool:
        return any(
            all(seat(lateness.member) in (seat(x.member) for x in places.get(peer.process, ())) for peer in group.peers)
            for group in groups(lateness.member.process)
            if group is not lateness.member
        )

    certain = [entry for process in roots if not whole_group_late(roots[process]) for entry in places[process]]
    certain += [entry for process in roots if len(places[process]) > 1 for entry in places[process]]
    for process, lateness in roots.items():
        if len(places[process]) == 1 and whole_group_late(lateness):
            mates = {peer.process for group in groups(process) for peer in group.peers}
            for cause in (entry for entry in certain if entry.member.process not in mates):
                if seat(cause.member) == seat(lateness.member) and lateness.total_us <= 1.5 * cause.total_us:
                    yield Victim(lateness, cause.member.process, "probably in sends and receives")
                    break


def _whole_stages(job: Job, roots: dict[Process, Lateness]) -> list[Process]:
    """If every copy of a pipeline stage is late, the model is split unevenly, and no GPU is at fault."""
    stages = defaultdict(list)
    for process in job.processes:
        if place := frozenset((m.communicator.ranks, m.rank) for m in process.members if m.passes_messages):
            stages[place].append(process)
    whole = [stage for stage in stages.values() if len(stage) > 1 and all(process in roots for process in stage)]
    return [process for stage in whole for process in stage] if len(stages) > 1 else []


def _traced(victim: Victim, roots: dict[Process, Lateness]) -> Victim:
    """A wait in a pipeline leads to the straggler in it, or to the one that holds up a member of it."""
    if victim.waited_for or "sends" not in victim.how:
        return victim
    process = victim.lateness.member.process
    pipeline = [peer.process for member in process.members if member.passes_messages for peer in member.peers]
    held_up = {peer.process for root in roots.values() for peer in root.member.peers}
    found = [other for other in pipeline if other in roots] or [other for other in pipeline if other in held_up]
    return victim._replace(waited_for=found[0] if found else None)
