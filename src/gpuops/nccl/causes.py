"""Tells root causes from their victims.

A victim is late in one communicator because it waited in another, so over all its communicators it spends as long
inside NCCL as its peers do. A root cause spends that time outside.
"""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .lateness import MATTERS, Lateness
from .links import SlowCommunicator
from .measures import Communicator, Job, Member, Process

# A rank is a victim if its waiting elsewhere covers this much of its lateness.
EXPLAINED = 0.6
MAX_CHAIN = 8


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
    if not any(member.passes_messages for member in job.members):
        for victim in list(_behind_unrecorded_messages(roots, late)):
            victims[victim.lateness.member.process] = victim
            del roots[victim.lateness.member.process]
    stages = [roots.pop(process) for process in _whole_stages(job, roots)]
    victims = {process: _traced(victim, roots) for process, victim in victims.items() if process not in roots}
    return Causes(sorted(roots.values(), key=lambda entry: -entry.total_us), victims, stages)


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
        known = sum(amount for amount, _, _ in reasons)
        # Totals carry every rank's noise, so alone they excuse only a delay that is large beside it.
        messages = any(other.passes_messages for other in process.members)
        waited = max(known, more_elsewhere if messages or lateness.share >= MATTERS else 0)
        own = usual_here - member.busy_us - more_elsewhere
        if waited < EXPLAINED * lateness.total_us or own >= max(EXPLAINED * lateness.total_us, self._least(process)):
            return None
        if known >= EXPLAINED * lateness.total_us:
            return Victim(lateness, *max(reasons, key=lambda reason: reason[0])[1:])
        return Victim(lateness, None, "in sends and receives" if messages else "in other communicators")

    @staticmethod
    def _least(process: Process) -> float:
        """Healthy GPUs differ in speed by about a percent, which must not turn a victim into a cause."""
        return MATTERS * 2 / 3 * process.wall_us

    def _reasons(self, member: Member) -> Iterator[tuple[float, Process | None, str]]:
        communicator = member.communicator
        if communicator in self.slow:
            yield self.slow[communicator].lost_us, None, f"on a slow link among {communicator.kind}"
        own = next((entry.total_us for entry in self.late[communicator] if entry.member is member), 0)
        worst = next((entry for entry in self.late[communicator] if entry.member is not member), None)
        if worst and worst.total_us > own:
            yield worst.total_us - own, worst.member.process, f"among {communicator.kind}"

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
        if deficit >= MATTERS * least.process.wall_us:
            yield Lateness(least, deficit / receives, receives, receives, deficit)


def _behind_unrecorded_messages(roots: dict[Process, Lateness], late: list[Lateness]) -> Iterator[Victim]:
    """Before NCCL 2.30 a pipeline's waits are not recorded, and a straggler's other stages look late on their own."""
    places = defaultdict(list)
    for lateness in late:
        places[lateness.member.process].append(lateness)

    def whole_group_late(process: Process) -> bool:
        others = (member for member in process.members if member is not roots[process].member)
        return any(member.peers and all(peer.process in roots for peer in member.peers) for member in others)

    certain = [entry for process in roots if len(places[process]) > 1 for entry in places[process]]
    for process, lateness in roots.items():
        member = lateness.member
        if len(places[process]) > 1 or not whole_group_late(process):
            continue
        for cause in certain:
            alike = (cause.member.rank, cause.member.communicator.ranks) == (member.rank, member.communicator.ranks)
            if alike and lateness.total_us <= 1.5 * cause.total_us:
                yield Victim(lateness, cause.member.process, "probably in sends and receives, which are not recorded")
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
