"""Which hosts are late to launch: those that pause for longer than the ranks that do the same work."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from ...text import plural, some
from .. import delays
from ..delays import Series
from ..findings import Findings, Late, Rank
from ..measures import connected
from .timeline import POLL_US, Step
from .worlds import World

# Stages do different work on the host, so without a copy to compare with, a pause must be this much of a step.
ALONE_SHARE, ALONE_US = 0.15, 30_000
TWINS = "another rank pauses just as much, and one may wait for the other outside NCCL, as in Gloo"


class Hosts:
    def __init__(self, world: World) -> None:
        self.world = world
        self.who = {rank: Rank(origin.host, origin.pid, rank) for rank, origin in world.origins.items()}
        self.findings = Findings("flight-recorder", world.step, world.span_us, [*self.who.values()], world.steps, None)
        self._role_of = _roles(world)
        self._roles = Counter(self._role_of.values())
        self._excess: dict[int, Series] = {}
        self.findings.missing += _missing(world)
        if world.steps >= delays.LEAST_STEPS and len(world.timelines) > 1:
            self.findings.pace = world.pace
            self._judge()

    def _of_peers(self, measure: Callable[[Step], float]) -> dict[int, float]:
        """For each rank, what is usual among the others of its role, or among all others if it has none."""
        timelines = self.world.timelines
        own = {rank: statistics.median(map(measure, its.steps)) for rank, its in timelines.items()}
        pools: dict[int | None, list[float]] = defaultdict(list)
        for rank in sorted(own, key=own.__getitem__):
            pools[None].append(own[rank])
            pools[self._role_of[rank]].append(own[rank])
        found = {}
        for rank, role in self._role_of.items():
            pool = pools[role if self._roles[role] > 1 else None]
            middle = (len(pool) - 1) // 2
            found[rank] = pool[middle + 1] if own[rank] <= pool[middle] else pool[middle]
        return found

    @cached_property
    def _usual_idle(self) -> dict[int, float]:
        return self._of_peers(lambda step: step.most_idle_us)

    def _judge(self) -> None:
        if not (pace := self.findings.pace):
            return
        usual, timelines = self._of_peers(lambda step: step.most_pause_us), self.world.timelines
        for rank, own in timelines.items():
            allowed = max(usual[rank], self._own_work(rank, pace.step_us))
            late = [step.pause_us - (usual[rank] if step.then_receives else allowed) for step in own.steps]
            self._excess[rank] = Series(range(len(late)), [step.end_us for step in own.steps], late)
            self.findings.curves[self.who[rank]] = [(step, max(us, 0)) for step, us in enumerate(late)]
        noise = statistics.median_low(delays.noise(series) for series in self._excess.values())
        # Few steps leave the watchdog few chances to be prompt.
        bar = max(delays.least_that_matters(pace.step_us), delays.SKEW_US + 2 * POLL_US / self.world.steps)
        stalls = {rank: delays.stall_sizes(series, bar, noise) for rank, series in self._excess.items()}
        for rank, series in self._excess.items():
            own_bar = max(bar, ALONE_SHARE * pace.step_us, ALONE_US) if self._roles[self._role_of[rank]] == 1 else bar
            delay = delays.judge(series, own_bar, noise, pace.wall_us)
            if delay and delays.stands_out(rank, delay, stalls, len(timelines)):
                where = statistics.mode(timelines[rank].steps[step].where for step in delay.steps)
                self.findings.stragglers.append(Late(self.who[rank], delay, "host", where))
        for twin in list(filter(self._has_twin, self.findings.stragglers)):
            self.findings.stragglers.remove(twin)
            self.findings.suspects.append(replace(twin, doubt=TWINS))

    def _own_work(self, rank: int, step_us: float) -> float:
        """The first stage has nothing under way while it computes its last microbatch. No copy may show how long."""
        own = self.world.timelines[rank]
        if not own.messages or self._roles[self._role_of[rank]] > 1:
            return 0
        pause = statistics.median(step.pause_us for step in own.steps)
        return min(pause, 1.1 * (step_us - pause) / max(own.microbatches + len(self._roles) - 2, 1))

    def _has_twin(self, late: Late) -> bool:
        return any(
            other is not late
            and other.delay.pattern == late.delay.pattern
            and 0.7 < other.delay.total_us / late.delay.total_us < 1 / 0.7
            for other in self.findings.stragglers
        )

    def explain(self, late: Late) -> None:
        """Says of a straggler that was found by its time on the GPU whether the host was the cause."""
        rank, delay = late.who.rank, late.delay
        if rank is None or rank not in self._excess or late.side:
            return
        series, steps = self._excess[rank], self.world.timelines[rank].steps
        # Dumps of Inspector are written up to a second after the operation.
        first, last = (delay.moments[0] - 1e6, delay.moments[-1]) if delay.moments else (0, series.moments[-1])
        during = [place for place, moment in enumerate(series.moments) if first <= moment <= last + delay.typical_us]
        paused = [place for place in during if series.late_us[place] >= 0.6 * delay.typical_us]
        if paused and (not delay.steady or len(paused) > len(during) / 2):
            late.side, late.where = "host", statistics.mode(steps[place].where for place in paused)
        elif delay.steady and len(during) >= delays.LEAST_STEPS:
            # A host that is slow everywhere has no long pause, but is idle for longer than its peers in all.
            idle = statistics.median(steps[place].most_idle_us for place in during)
            if idle - self._usual_idle[rank] < 0.4 * delay.typical_us:
                late.side = "gpu"


def _roles(world: World) -> dict[int, int]:
    """In a pipeline, only the ranks that share gradients or activations do the same work."""
    if not world.has_messages:
        return {rank: own.role for rank, own in world.timelines.items()}
    groups = defaultdict(list)
    for rank, own in world.timelines.items():
        for name in own.sharing:
            groups[name, own.role].append(rank)
    return {rank: stage[0] for stage in connected(world.timelines, groups.values()) for rank in stage}


def _missing(world: World) -> list[str]:
    if world.mixed:
        return ["Several programs wrote Flight Recorder dumps with the same ranks; give each a job step of its own."]
    found = []
    if absent := [str(rank) for rank in range(world.size) if rank not in world.timelines]:
        found.append(f"There is no Flight Recorder dump of {plural(len(absent), 'rank')}: {some(absent)}.")
    wrapped = any(own.wrapped for own in world.timelines.values())
    if world.steps < delays.LEAST_STEPS:
        advice = " TORCH_FR_BUFFER_SIZE=20000 makes it keep more." if wrapped else ""
        found.append(f"Flight Recorder's dumps hold too few steps to compare the ranks.{advice}")
    elif wrapped:
        seconds = (world.span_us[1] - world.span_us[0]) / 1e6
        found.append(
            f"Flight Recorder kept only the last {seconds:,.0f} s of the job. Ask about those with --since, "
            "or run with --nccl-inspector, which records all of it."
        )
    if world.size == 1:
        found.append("The job has one rank, so there is nobody to compare it with.")
    return found
