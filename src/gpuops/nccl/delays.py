"""Reads one rank's lateness, step by step, as a delay: how large, how often, and whether chance explains it."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

Who = TypeVar("Who", bound=Hashable)

# A steady delay matters from this share of a step.
MATTERS = 0.03
# Ranks that share a GPU, or a busy host, differ by this much. It counts only as more than a tenth of a step.
SKEW_US, SKEW_SHARE = 15_000, 0.1
# Stalls matter when together they take this much of the job, and this long.
STALLS_SHARE, STALLS_US = 0.01, 150_000
# Without a rhythm they need twice the share, unless one is this long.
LONG_STALL_US = 5_000_000
LEAST_STEPS, LEAST_STEADY_STEPS = 3, 6
SIGMAS = 6
# How often a job whose ranks all stall at random may get a name.
CHANCE = 0.01


class Series(NamedTuple):
    """Steps whose records were lost are left out."""

    steps: Sequence[int]
    moments: Sequence[float]  # on the rank's own clock
    late_us: Sequence[float]


class Delay(NamedTuple):
    pattern: str  # steady, periodic, irregular or one-off
    typical_us: float  # when it is late
    total_us: float
    steps: Sequence[int]  # in which it is late; empty where only totals are known
    moments: Sequence[float]
    every: int | None = None

    @property
    def steady(self) -> bool:
        return self.pattern == "steady"


def least_that_matters(step_us: float) -> float:
    return max(MATTERS * step_us, min(SKEW_US, SKEW_SHARE * step_us))


def noise(series: Series) -> float:
    """The spread of the quicker steps, which no stall reaches."""
    deciles = statistics.quantiles(series.late_us, n=10, method="inclusive")
    return deciles[3] - deciles[0]


def judge(series: Series, bar_us: float, noise_us: float, wall_us: float) -> Delay | None:
    """The dearer of its steady lateness and its stalls."""
    found = [stalls(series, bar_us, noise_us, wall_us)]
    if lasting := steady(series, bar_us, noise_us, wall_us):
        found = [lasting, stalls(series, bar_us + 2 * lasting.typical_us, noise_us, wall_us)]
    return max(filter(None, found), key=lambda delay: delay.total_us, default=None)


def steady(series: Series, bar_us: float, noise_us: float, wall_us: float) -> Delay | None:
    """Over the whole run, or from some step on."""
    values, least = series.late_us, max(0.6 * bar_us, noise_us / 2)
    start, end = _longest_stretch([value > least for value in values])
    if sum(value > least for value in values) >= 0.7 * len(values):
        start, end = (start, end) if end - start >= 0.6 * len(values) else (0, len(values))
    if end - start < max(min(LEAST_STEADY_STEPS, len(values)), LEAST_STEPS):
        return None
    typical = statistics.median(values[start:end])
    # A stretch that was picked from many needs to be clearer than the whole run does.
    sigmas = SIGMAS if end - start > len(values) / 2 else 1.5 * SIGMAS
    if typical <= bar_us or typical * math.sqrt(end - start) < sigmas * noise_us:
        return None
    late = [place for place in range(start, end) if values[place] > typical / 2 - 2 * noise_us]
    delay = _delay("steady", series, late)._replace(typical_us=typical)
    still_going = end >= len(values) - 1 and end - start >= 2 * LEAST_STEADY_STEPS
    return delay if delay.total_us >= STALLS_SHARE * wall_us or still_going else None


def _longest_stretch(late: list[bool]) -> tuple[int, int]:
    """In which two steps of three are late."""
    best, start, score = (0, 0, 0), 0, 0
    for place, is_late in enumerate(late):
        score += 1 if is_late else -2
        if score <= 0:
            start, score = place + 1, 0
        elif score >= best[0]:
            best = score, start, place + 1
    return best[1:]


def stall_sizes(series: Series, bar_us: float, noise_us: float) -> list[float]:
    """Skew can fall one way at a step's start and the other way at its end, so a stall is more than twice that."""
    return [value for value in series.late_us if value > max(bar_us, 2 * SKEW_US, SIGMAS * noise_us)]


def stalls(series: Series, bar_us: float, noise_us: float, wall_us: float) -> Delay | None:
    if not (sizes := stall_sizes(series, bar_us, noise_us)):
        return None
    # Small hiccups would hide the rhythm of the stalls that cost the time.
    least = max(min(sizes), 0.4 * _by_cost(sizes))
    late = [place for place, value in enumerate(series.late_us) if value >= least]
    steps = [series.steps[place] for place in late]
    gaps = [later - earlier for earlier, later in zip(steps, steps[1:]) if later - earlier > 1]
    delay = _delay("irregular" if gaps else "one-off", series, late)
    if len(gaps) >= 2:
        every = statistics.median_low(gaps)
        if sum(abs(gap - every) <= every / 5 for gap in gaps) >= 0.7 * len(gaps):
            delay = delay._replace(pattern="periodic", every=every)
    return delay if matters(delay, wall_us) else None


def matters(stalls: Delay, wall_us: float) -> bool:
    share = STALLS_SHARE if stalls.every else 2 * STALLS_SHARE
    return stalls.total_us >= max(share * wall_us, STALLS_US) or stalls.typical_us >= LONG_STALL_US


def _by_cost(sizes: list[float]) -> float:
    """The size below which stalls take half of their time."""
    left = sum(sizes) / 2
    for size in sorted(sizes):
        if (left := left - size) <= 0:
            break
    return size


def _delay(pattern: str, series: Series, late: list[int]) -> Delay:
    sizes = [series.late_us[place] for place in late]
    for_losses = (series.steps[-1] - series.steps[0] + 1) / len(series.steps) if len(late) > 1 else 1
    steps, moments = ([column[place] for place in late] for column in (series.steps, series.moments))
    return Delay(pattern, statistics.median(sizes), sum(sizes) * for_losses, list(map(int, steps)), moments)


def stands_out(who: Who, delay: Delay, stalls_of: Mapping[Who, Sequence[float]], ranks: int) -> bool:
    """Ranks that all stall now and then have the program to blame, and no straggler."""
    if delay.steady:
        return True
    counts = Counter(
        other for other, sizes in stalls_of.items() if other != who for size in sizes if size > delay.typical_us / 2
    )
    everyone = [*counts.values(), *[0] * (ranks - 1 - len(counts))]
    usual = max(statistics.median(everyone), len(counts) / len(everyone))
    return _by_chance(len(delay.steps), usual) * ranks < CHANCE


def _by_chance(times: int, expected: float) -> float:
    """An upper bound on a Poisson count's reaching `times`."""
    if not expected or times <= expected:
        return float(bool(expected))
    term = math.exp(times * math.log(expected) - expected - math.lgamma(times + 1))
    return term / (1 - expected / (times + 1))
