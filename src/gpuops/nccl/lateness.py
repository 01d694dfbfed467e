"""Which ranks are late in which communicator, beyond what noise explains and by enough to matter."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from .measures import SYNCHRONISING, THRESHOLDS, Job, Member, Process, Series

# How often a healthy job may get a name by chance, from one test.
CHANCE = 0.0001
# A delay matters from this share of a step.
MATTERS = 0.03
LEAST_OPERATIONS = 4


class Lateness(NamedTuple):
    member: Member
    typical_us: float  # when it is late
    times: int
    operations: int
    total_us: float  # scaled up for records that were lost
    series: Series | None = None

    @property
    def rate(self) -> float:
        return self.times / self.operations

    @property
    def share(self) -> float:
        """Of the job's time."""
        return min(self.total_us / self.member.process.wall_us, 1)


def find(job: Job) -> list[Lateness]:
    families = defaultdict(list)
    for member in job.members:
        for series in member.series:
            families[_family(member, series)].append(series)
    usual = {family: _usual_rates(all_series) for family, all_series in families.items()}
    found = []
    for member in job.members:
        chance = CHANCE / len(job.processes)
        parts = [_judge(member, series, usual[_family(member, series)], chance) for series in member.series]
        if (whole := _combined(member, [part for part in parts if part])) and _matters(whole):
            found.append(whole)
    return found


def _family(member: Member, series: Series) -> tuple[object, ...]:
    return member.communicator.ranks, member.communicator.nodes, series.operation, series.magnitude


def _usual_rates(family: list[Series]) -> list[float]:
    """How often a rank is delayed for no fault of its own, judged by the calmer half of them."""
    rates = []
    for level in range(len(THRESHOLDS)):
        calm = sorted(family, key=lambda series: series.delays[level] / series.operations)[: (len(family) + 1) // 2]
        rates.append(sum(series.delays[level] for series in calm) / sum(series.operations for series in calm))
    return rates


def _by_chance(times: int, expected: float) -> float:
    """An upper bound on a Poisson count's reaching `times`."""
    if times <= expected:
        return 1
    term = math.exp(times * math.log(expected) - expected - math.lgamma(times + 1))
    return term / (1 - expected / (times + 1))


def _judge(member: Member, series: Series, usual: list[float], chance: float) -> Lateness | None:
    count = series.operations
    if count < LEAST_OPERATIONS:
        return None
    mean = series.total / count
    # Rare long delays also raise the mean, so they are left out of the test for steady lateness.
    rest = count - series.delays[0]
    steady = rest < count / 2 or (
        (calm_mean := (series.total - series.delay_totals[0]) / rest) > series.noise
        and calm_mean * math.sqrt(rest) > 6 * series.noise
    )
    # What the calmer half may have missed, which is more where that is a single rank.
    unseen = 0.25 if member.communicator.ranks > 3 else 0.75
    unusual = []
    for level, times in enumerate(series.delays):
        # The calmer half understates the mean of a Poisson count by about this much.
        expected = usual[level] * count + math.sqrt(usual[level] * count) + unseen
        if _by_chance(times, expected) < chance:
            unusual.append((times, series.delay_totals[level], expected))
    if unusual and unusual[0][1] / unusual[0][0] > THRESHOLDS[0] * _carried_in(member, series):
        # The highest threshold that still holds most of the delay leaves the noise out of the typical one.
        times, total, expected = [entry for entry in unusual if entry[1] >= 0.7 * unusual[0][1]][-1]
        if not steady or total >= 0.8 * series.total:
            return Lateness(
                member, total / times, times, count, total * (1 if steady else 1 - expected / times), series
            )
    return Lateness(member, mean, count, count, series.total, series) if steady and mean > series.noise else None


def _carried_in(member: Member, series: Series) -> float:
    """Ranks leave a collective unevenly, and carry that into the next one."""
    others = (other for its in member.process.members for other in its.series)
    return max(min(other.noise, other.skew) for other in others if other.operations >= 0.9 * series.operations)


def _combined(member: Member, parts: list[Lateness]) -> Lateness | None:
    if not parts:
        return None
    tallies = [tally for operation, tally in member.tallies.items() if operation in SYNCHRONISING]
    for_losses = sum(tally.span for tally in tallies) / sum(series.operations for series in member.series)
    main = max(parts, key=lambda part: part.total_us)
    # A rank that leaves one collective late enters the next one late, which is no delay of its own.
    judged = {id(part.series) for part in parts}
    returned = sum(min(series.total, 0) for series in member.series if id(series) not in judged)
    total = sum(part.total_us for part in parts) + returned
    return main._replace(total_us=total * max(for_losses, 1)) if total > main.total_us / 2 else None


def _matters(lateness: Lateness) -> bool:
    if lateness.rate > 0.6:
        return lateness.share >= MATTERS
    process = lateness.member.process
    return lateness.share >= MATTERS / 3 or lateness.typical_us >= MATTERS * process.wall_us / _steps(process)


def _steps(process: Process) -> int:
    """Dumps do not mark steps. The rarest regular operation is taken to come once in each."""
    counts = [series.operations for member in process.members for series in member.series]
    # One that is a thousand times rarer than another is for checkpoints or evaluation.
    return min((count for count in counts if count >= max(8, max(counts) / 1000)), default=max(counts))
