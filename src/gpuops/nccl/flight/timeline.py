"""Boils one rank's dump down to its steps, and to how long its host paused in each. It uses that rank's clock alone.

A host pauses when it launches nothing although all its operations are complete. So it waits for no other rank.
PyTorch's watchdog notices a completion up to 100 ms late, which makes a pause look shorter, never longer.
"""

from __future__ import annotations

import math
import re
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from .. import rhythm
from .reader import Dump, Entry, callers_line

POLL_US, ALIKE_US = 101_000, 25_000
SAMPLE = 256


class Step(NamedTuple):
    start_us: float
    end_us: float
    pause_us: float  # its longest pause, as far as that is proven
    most_pause_us: float  # and as long as it may have been
    most_idle_us: float  # all its pauses together
    where: str | None
    then_receives: bool


class Timeline(NamedTuple):
    entries: int
    wrapped: bool
    groups: dict[str, list[int]]
    role: int  # the same for ranks that do the same work
    messages: bool
    all_to_all: bool
    unfinished_us: float | None  # when the first operation that was still under way had been launched
    sharing: list[str]  # the groups in which it exchanges gradients or activations
    microbatches: int
    steps: list[Step]
    # With timing: the group (None for a message), number, name, size, creation and duration of each operation.
    timed: list[tuple[str | None, int, str, int, float, float]]
    stuck_us: float = 0  # for how long an operation had been under way when the dump was written

    @classmethod
    def from_json(cls, values: list[Any]) -> Timeline:
        found = cls(*values)
        return found._replace(steps=[Step(*step) for step in found.steps])


class _Gap(NamedTuple):
    """Between two launches."""

    after: Entry
    step: int
    us: float
    idle_us: float  # since the last completion was noticed; negative if that came later


def digest(dump: Dump, since_seconds: float | None) -> Timeline:
    launched = list(_launches(dump.entries))
    (operations, unfinished), wrapped = _finished(launched), dump.wrapped
    if since_seconds and operations:
        start = operations[-1].created_us - since_seconds * 1e6
        wrapped = wrapped and operations[0].created_us > start
        operations = [entry for entry in operations if entry.created_us >= start]
    starts = _step_starts(operations)
    whole = operations[starts[0] : starts[-1]] if starts else []
    kinds = {
        (entry.name.translate(str.maketrans("", "", "0123456789")), _lines(entry)) for entry in filter(_heavy, whole)
    }
    routes = Counter(route for entry in whole if entry.is_p2p for route in re.findall(r"\d+[-<>]+\d+", entry.name))
    timed = whole if all(entry.duration_us is not None for entry in whole) else []
    return Timeline(
        len(dump.entries),
        wrapped,
        {name: list(ranks) for name, ranks in dump.groups.items() if timed or name == "0"},
        zlib.crc32(repr(sorted(kinds)).encode()),
        any(entry.is_p2p for entry in whole),
        any("all_to_all" in entry.name for entry in whole),
        unfinished.created_us if unfinished else None,
        sorted({entry.group for entry in whole if _heavy(entry) and not entry.is_p2p}),
        round(max(routes.values(), default=0) / max(len(starts) - 1, 1)),
        _steps(operations, starts),
        [(None if e.is_p2p else e.group, e.number, e.name, e.size, e.created_us, e.duration_us or 0) for e in timed],
    )


def _launches(entries: list[Entry]) -> Iterator[Entry]:
    """Operations that were launched as a batch have an entry each, and then one for the batch, which has the times."""
    batch: list[Entry] = []
    for entry in entries:
        if entry.name == "coalesced" and batch:
            name, size = " ".join(part.name for part in batch), sum(part.size for part in batch)
            yield batch[0]._replace(
                name=name, size=size, completed_us=entry.completed_us, duration_us=entry.duration_us
            )
            batch = []
            continue
        if batch and (entry.group, entry.is_p2p, entry.number) != (batch[0].group, batch[0].is_p2p, batch[0].number):
            yield from batch
            batch = []
        batch.append(entry)
    yield from batch


def _finished(entries: list[Entry]) -> tuple[list[Entry], Entry | None]:
    """Up to the first that was still under way at the dump, and that one."""
    last_complete = {entry.group: place for place, entry in enumerate(entries) if entry.completed_us}
    end = next((place for place, entry in enumerate(entries) if place > last_complete.get(entry.group, -1)), None)
    return [entry for entry in entries[:end] if entry.completed_us], None if end is None else entries[end]


def _heavy(entry: Entry) -> bool:
    return entry.is_p2p or "all_to_all" in entry.name or entry.size >= rhythm.HEAVY_BYTES


def _only_receives(entry: Entry) -> bool:
    return "recv" in entry.name and "send" not in entry.name


def _lines(entry: Entry) -> int:
    return hash(tuple(int(frame["line"]) for frame in entry.frames))


def _step_starts(operations: list[Entry]) -> list[int]:
    places = [place for place, entry in enumerate(operations) if _heavy(entry)] or list(range(len(operations)))
    bare: list[Hashable] = [(e.group, e.name, _lines(e)) for e in map(operations.__getitem__, places)]
    sizes = [0 if "all_to_all" in e.name else e.size for e in map(operations.__getitem__, places)]
    # Sizes tell a step's buckets apart, unless they vary with the data.
    for kinds in (list(zip(bare, sizes)), bare):
        if pattern := rhythm.period(dict(enumerate(kinds))):
            return [places[start] for start in pattern.starts]
    commonest = max(counts := Counter(bare), key=counts.__getitem__, default=None)
    return [place for place, kind in zip(places, bare) if kind == commonest]


def _steps(operations: list[Entry], starts: list[int]) -> list[Step]:
    noticed = list(accumulate((entry.completed_us or 0 for entry in operations), max))
    positions: dict[Hashable, list[_Gap]] = defaultdict(list)
    for step, (start, end) in enumerate(zip(starts, starts[1:])):
        seen: Counter[Hashable] = Counter()
        for place in range(start + 1, end + 1):
            entry = operations[place]
            kind = entry.group, entry.name
            seen[kind] += 1
            us = entry.created_us - operations[place - 1].created_us
            positions[kind, seen[kind]].append(_Gap(entry, step, us, entry.created_us - noticed[place - 1]))
    pauses: list[list[tuple[float, float, Entry]]] = [[] for _ in starts[1:]]
    for gaps in positions.values():
        for gap, (least, most) in zip(gaps, _bounds(gaps)):
            pauses[gap.step].append((least, most, gap.after))
    steps = []
    for start, end, own in zip(starts, starts[1:], pauses):
        least, _, entry = max(own, key=lambda pause: pause[0])
        longest, together = max(pause[1] for pause in own), sum(pause[1] for pause in own)
        times = operations[start].created_us, operations[end].created_us
        steps.append(Step(*times, least, longest, together, callers_line(entry), _only_receives(entry)))
    return steps


def _bounds(gaps: list[_Gap]) -> Iterator[tuple[float, float]]:
    """For one position in the step. Over many steps the watchdog is sometimes prompt, which shows the true pause."""
    ordered = sorted((gap.us, gap.idle_us) for gap in gaps)
    lengths, idles = [us for us, _ in ordered], [idle for _, idle in ordered]
    sums = [0, *accumulate(idles)]
    quickest = min(gap.us - gap.idle_us for gap in gaps)
    soonest = min((gap.after.completed_us or 0) - gap.after.created_us for gap in gaps)
    for gap in gaps:
        # Gaps of about this length have the same pause, and the watchdog is on average half its period late in them.
        first, last = bisect_left(lengths, gap.us - ALIKE_US), bisect_right(lengths, gap.us + ALIKE_US)
        mean = (sums[last] - sums[first]) / (last - first) + POLL_US * (0.5 + 0.3 / math.sqrt(last - first))
        alike = idles[first : last : (last - first) // SAMPLE + 1]
        longest = max(alike)
        likely = min(gap.us - quickest, longest, mean, gap.idle_us + POLL_US)
        # A step time near a multiple of the watchdog's period keeps its delay the same. Only gaps that are alike
        # show how much it varies, since a fault that begins midway spreads the others too.
        doubt = max(POLL_US - (longest - min(alike)), POLL_US / (last - first + 1))
        least = max(likely, gap.idle_us, 0)
        most = max(min(max(likely, gap.idle_us) + doubt, gap.us, gap.idle_us + POLL_US), 0)
        # A pause costs nothing if the stage then still had to wait for its input.
        waited = max(soonest, (gap.after.completed_us or 0) - gap.after.created_us - POLL_US)
        hidden = _only_receives(gap.after) and waited > least / 2
        yield 0 if hidden else least, most
