"""Sorts dumps into the programs that wrote them."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from .. import rhythm
from ..dumps import step_of
from . import reader, timeline
from .reader import Origin
from .timeline import Step, Timeline

RANKS_PER_HOST = 8
STUCK_STEPS, STUCK_US = 10, 10e6

Dumps = list[tuple[Origin, Timeline]]


@dataclass(frozen=True)
class World:
    """One program. Its timelines hold the same number of steps."""

    step: str
    size: int
    origins: dict[int, Origin]
    timelines: dict[int, Timeline]
    mixed: bool = False  # several programs wrote dumps that cannot be told apart

    @cached_property
    def has_messages(self) -> bool:
        return any(own.messages for own in self.timelines.values())

    @property
    def has_hidden_waits(self) -> bool:
        """Inspector misses some messages and every all-to-all."""
        return self.has_messages or any(own.all_to_all for own in self.timelines.values())

    @cached_property
    def steps(self) -> int:
        return min((len(own.steps) for own in self.timelines.values()), default=0)

    @property
    def span_us(self) -> tuple[float, float]:
        steps = next(iter(self.timelines.values())).steps if self.steps else None
        return (steps[0].start_us, steps[-1].end_us) if steps else (0, 0)

    @property
    def stuck(self) -> bool:
        longest = max(STUCK_STEPS * pace.step_us if (pace := self.pace) else 0, STUCK_US)
        return any(own.stuck_us > longest for own in self.timelines.values())

    @cached_property
    def pace(self) -> rhythm.Pace | None:
        steps = next(iter(self.timelines.values())).steps if self.steps else []
        return rhythm.pace(range(len(steps) + 1), [self.span_us[0], *(step.end_us for step in steps)])


class Loaded(NamedTuple):
    worlds: list[World]
    entries: int
    dumps: int
    skipped: Counter[str]


def load(paths: list[Path], since_seconds: float | None) -> Loaded:
    named = {path: origin for path in paths if (origin := reader.origin_of(path))}
    skipped = Counter({"Flight Recorder dumps whose name does not end in a rank": len(paths) - len(named)})
    folders: dict[Path, Dumps] = defaultdict(list)
    digests = reader.digests(list(named), partial(timeline.digest, since_seconds=since_seconds))
    for (path, origin), digest in zip(named.items(), digests):
        if digest:
            own = Timeline.from_json(digest)
            stuck_us = path.stat().st_mtime * 1e6 - own.unfinished_us if own.unfinished_us else 0
            folders[path.parent].append((origin, own._replace(stuck_us=stuck_us)))
        else:
            skipped[
                f"Flight Recorder dumps that are cut, over {reader.MAX_MB} MB, of an old format, or not plain data"
            ] += 1
    everything = [dump for dumps in folders.values() for dump in dumps]
    if len({origin.rank for origin, _ in everything}) == len(everything) and not any(map(step_of, map(str, folders))):
        folders = {Path(): everything} if everything else {}  # one program, sorted by host
    worlds = [world for folder, dumps in folders.items() for world in _worlds(step_of(str(folder)), dumps)]
    return Loaded(worlds, sum(own.entries for _, own in everything), len(everything), +skipped)


def _end(dump: tuple[Origin, Timeline]) -> float:
    return dump[1].steps[-1].end_us if dump[1].steps else 0


def _worlds(step: str, dumps: Dumps) -> Iterator[World]:
    asked = defaultdict(list)
    for dump in dumps:
        asked[dump[0][:3]].append(dump)
    # A rank has written again, at a timeout or after a restart, unless both of its processes were asked at once.
    dumps = []
    for same in asked.values():
        newest = max(same, key=lambda dump: (_end(dump), bool(dump[0].pid)))
        beside = [d for d in same if newest[0].pid and d[0].pid and d[1].steps and _end(newest) - _end(d) < 60e6]
        dumps += beside or [newest]
    if len({origin.rank for origin, _ in dumps}) == len(dumps):
        yield _world(step, dumps)
        return
    launchers = defaultdict(list)
    for dump in dumps:
        launchers[dump[0].host, dump[0].task, dump[0].launcher].append(dump)
    apart = [_world(step, own) for own in launchers.values()]
    if all(len(world.origins) == world.size == len(own) for world, own in zip(apart, launchers.values())):
        yield from apart
    else:
        yield World(step, 0, {}, {}, mixed=True)


def _world(step: str, dumps: Dumps) -> World:
    # A launcher that reaches other hosts may pass on the prefix of its own, and then one task has many ranks.
    crowd = Counter(origin[1:3] for origin, _ in dumps)
    dumps = [(o if o.pid or crowd[o[1:3]] <= RANKS_PER_HOST else Origin(o.rank), own) for o, own in dumps]
    dumps.sort(key=lambda dump: dump[0].rank)
    size = max(max(len(own.groups.get("0", ())), origin.rank + 1) for origin, own in dumps)
    times = [statistics.fmean(s.end_us - s.start_us for s in own.steps[-50:]) if own.steps else 0 for _, own in dumps]
    # In a pipeline's last stage each microbatch can look like a step.
    steps = [_joined(own.steps, round(max(times) / (us or 1))) for (_, own), us in zip(dumps, times)]
    # A job's first steps set things up.
    count = min(len(its) - (0 if own.wrapped else 2 if len(its) >= 8 else 1) for its, (_, own) in zip(steps, dumps))
    timelines = {}
    for (origin, own), its in zip(dumps, steps):
        kept = its[-count:] if count > 0 else []
        timed = [row for row in own.timed if kept and kept[0].start_us <= row[4] < kept[-1].end_us]
        timelines[origin.rank] = own._replace(steps=kept, timed=timed)
    return World(step, size, {origin.rank: origin for origin, _ in dumps}, timelines)


def _joined(steps: list[Step], count: int) -> list[Step]:
    if count <= 1:
        return steps
    groups = (steps[start : start + count] for start in range(len(steps) % count, len(steps), count))
    return [
        max(group, key=lambda step: step.pause_us)._replace(
            start_us=group[0].start_us,
            end_us=group[-1].end_us,
            most_pause_us=max(step.most_pause_us for step in group),
            most_idle_us=sum(step.most_idle_us for step in group),
        )
        for group in groups
    ]
