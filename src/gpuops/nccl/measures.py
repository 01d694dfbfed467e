"""Boils millions of records down to a few numbers per rank and kind of operation.

Ranks leave a collective together, so the one that came last has the shortest time. A rank's lateness in one
operation is therefore the median time of the others less its own.
"""

from __future__ import annotations

import statistics
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from .database import Database

# In the others, the root or the sender does not wait for everyone.
SYNCHRONISING = ("AllReduce", "AllGather", "ReduceScatter", "AllGatherV")
POINT_TO_POINT = ("Send", "Recv")
# Delays are counted above each of these multiples of the noise.
THRESHOLDS = (3, 6, 12, 24)
LEAST_NOISE_US = 5

_OPERATIONS = f"""
CREATE TABLE instance AS
SELECT communicator, operation, sn, bytes, len(times)::INTEGER AS seen, times[1] AS shortest, times[-1] AS longest,
    times[(len(times) + 1) // 2] AS lower, times[(len(times) + 1) // 2 + 1] AS upper
FROM (
    SELECT communicator, operation, sn, max(bytes) AS bytes, list_sort(list(us)) AS times
    FROM record WHERE operation NOT IN {POINT_TO_POINT} AND bytes >= 0 GROUP BY ALL
);

-- A communicator's first operation shows only how its ranks started up.
CREATE TABLE arrival AS
SELECT member, operation, floor(log2(instance.bytes + 1))::TINYINT AS magnitude,
    (CASE WHEN us <= lower THEN upper ELSE lower END) - us AS late
FROM record JOIN instance USING (communicator, operation, sn)
WHERE seen > 1 AND sn > 0 AND operation IN {SYNCHRONISING};

-- The noise is pooled over like communicators, and read where a late rank does not disturb it: from each rank's early
-- side, and from how unevenly ranks leave an operation. That shows in the spread among the punctual half, but only as
-- far as the transfer's own time varies; more than that is other ranks' lateness.
CREATE TABLE noise AS
WITH shape AS (SELECT DISTINCT member, communicator, ranks, nodes FROM member), estimate AS (
    SELECT ranks, nodes, operation, magnitude, quantile_disc((q[2] - q[1]) / 1.03, 0.5) AS noise, 0 AS skew
    FROM (SELECT member, operation, magnitude, quantile_cont(late, [0.1, 0.4]) AS q FROM arrival GROUP BY ALL)
    JOIN shape USING (member) GROUP BY ALL
    UNION ALL
    SELECT ranks, nodes, operation, magnitude,
        quantile_disc(greatest(least(spread, 2 * (q[2] - q[1])), (q[2] - q[1]) / 2), 0.5), median(q[2] - q[1])
    FROM (
        SELECT communicator, operation, floor(log2(bytes + 1)) AS magnitude,
            quantile_cont((longest - upper) / greatest(sqrt(2 * ln(seen)) - 0.75, 0.75), 0.4) AS spread,
            quantile_cont(shortest, [0.05, 0.95]) AS q
        FROM instance JOIN (SELECT DISTINCT communicator, ranks FROM shape) USING (communicator)
        WHERE seen > 1 AND seen = ranks GROUP BY communicator, operation, bytes
    ) JOIN (SELECT DISTINCT communicator, ranks, nodes FROM shape) USING (communicator) GROUP BY ALL
)
SELECT ranks, nodes, operation, magnitude, greatest(max(noise), {LEAST_NOISE_US}) AS noise, max(skew) AS skew
FROM estimate GROUP BY ALL;
"""
_SERIES = f"""
SELECT member, operation, magnitude, noise, skew, count(*), sum(late),
    [{", ".join(f"count_if(late > {n} * noise)" for n in THRESHOLDS)}],
    [{", ".join(f"sum(if(late > {n} * noise, late, 0))" for n in THRESHOLDS)}]
FROM arrival JOIN (
    SELECT DISTINCT member, operation, magnitude, noise, skew FROM member JOIN noise USING (ranks, nodes)
) USING (member, operation, magnitude) GROUP BY ALL ORDER BY ALL
"""
_TOTALS = """
SELECT member, operation, count(*), min(sn), max(sn), sum(us), min(bytes) FROM record GROUP BY ALL ORDER BY ALL
"""


class Series(NamedTuple):
    """One rank's lateness in one kind and size of operation, in microseconds."""

    operation: str
    magnitude: int
    noise: float
    skew: float  # how much the time without waiting varies
    operations: int
    total: float
    delays: list[int]  # by threshold
    delay_totals: list[float]


class Tally(NamedTuple):
    """One rank's records of one kind of operation."""

    seen: int
    first: int
    last: int
    us: float
    least_bytes: int | None

    @property
    def span(self) -> int:
        """How many there were, lost ones included."""
        return self.last - self.first + 1


@dataclass(eq=False)
class Process:
    host: str
    pid: int
    members: list[Member] = field(default_factory=list)
    wall_us: float = 0
    for_losses: float = 1  # how many collectives there were for each that was recorded

    def __str__(self) -> str:
        return f"pid {self.pid} on {self.host}"

    @property
    def busy_us(self) -> float:
        """Its time inside NCCL, waiting included."""
        return sum(member.busy_us for member in self.members)


@dataclass(eq=False)
class Communicator:
    number: int
    ranks: int
    nodes: int
    members: list[Member] = field(default_factory=list)

    @property
    def kind(self) -> str:
        where = "one node" if self.nodes == 1 else f"{self.nodes} nodes"
        return f"{self.ranks} ranks on {where}"


@dataclass(eq=False)
class Member:
    number: int
    process: Process
    communicator: Communicator
    rank: int
    has_ring: bool
    series: list[Series] = field(default_factory=list)
    tallies: dict[str, Tally] = field(default_factory=dict)
    busy_us: float = 0  # scaled up for records that were lost

    @property
    def passes_messages(self) -> bool:
        return any(operation in self.tallies for operation in POINT_TO_POINT)

    @property
    def peers(self) -> list[Member]:
        return [member for member in self.communicator.members if member is not self]


class Job(NamedTuple):
    processes: list[Process]
    communicators: dict[int, Communicator]
    members: list[Member]


def measure(database: Database) -> Job:
    database.run(_OPERATIONS)
    job, clock = Job([], {}, []), _ActiveTime(database)
    processes: dict[tuple[int, str, int], Process] = {}
    spans: dict[Process, list[int]] = defaultdict(list)
    for number, comm, rank, ranks, nodes, folder, host, pid, first, last, has_ring in database.rows(
        "SELECT DISTINCT ON (member) member, communicator, rank, ranks, nodes, folder, host, pid, first, last, "
        "has_ring FROM member ORDER BY member"
    ):
        process = processes.setdefault((folder, host, pid), Process(host, pid))
        communicator = job.communicators.setdefault(comm, Communicator(comm, ranks, nodes))
        member = Member(number, process, communicator, rank, has_ring)
        for members in (job.members, process.members, communicator.members):
            members.append(member)
        spans[process] += [first or 0, last or 0]
    for number, *series in database.rows(_SERIES):
        job.members[number - 1].series.append(Series(*series))
    for number, operation, *values in database.rows(_TOTALS):
        member = job.members[number - 1]
        member.tallies[operation] = Tally(*values)
    for process, times in spans.items():
        _add_up(process)
        process.wall_us = max(clock.between(min(times), max(times)), process.busy_us, 1)
    for communicator in job.communicators.values():
        longest = max(member.process.wall_us for member in communicator.members)
        for member in communicator.members:
            member.process.wall_us = longest
    job.processes.extend(processes.values())
    return job


def _add_up(process: Process) -> None:
    """Messages are not numbered so that losses show, and are taken to be lost as often as collectives."""
    tallies = [(member, name, tally) for member in process.members for name, tally in member.tallies.items()]
    numbered = [tally for _, name, tally in tallies if name not in POINT_TO_POINT]
    if numbered:
        process.for_losses = max(sum(tally.span for tally in numbered) / sum(tally.seen for tally in numbered), 1)
    for member, name, tally in tallies:
        member.busy_us += tally.us * (process.for_losses if name in POINT_TO_POINT else tally.span / tally.seen)


class _ActiveTime:
    """Time between dumps, less the long pauses in which a job loads data or writes a checkpoint."""

    TICK_US, PAUSE_US = 20_000, 30_000_000

    def __init__(self, database: Database) -> None:
        sql = f"SELECT DISTINCT coalesce(written, 0) // {self.TICK_US} FROM recent ORDER BY 1"
        self.ticks = [tick for (tick,) in database.rows(sql)]
        gaps = [(later - earlier) * self.TICK_US for earlier, later in zip(self.ticks, self.ticks[1:])]
        longest = max(20 * statistics.median(gaps or [0]), self.PAUSE_US)
        self.elapsed = [0, *accumulate(min(gap, longest) for gap in gaps)]

    def between(self, first: int, last: int) -> float:
        start, end = (self.elapsed[bisect_left(self.ticks, moment // self.TICK_US)] for moment in (first, last))
        return float(end - start)
