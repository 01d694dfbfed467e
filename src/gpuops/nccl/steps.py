"""Cuts each communicator's operations into steps. Leaves the tables `instance` and `step`, and the view `arrival`.

Ranks leave a collective together, so the one that came last has the shortest time. In truth they leave a little
unevenly and carry that into the next one, so lateness is summed over a step, in which this cancels.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from . import rhythm
from .database import Database
from .delays import LEAST_STEPS
from .measures import POINT_TO_POINT, Communicator, Job, Run

REDUCING = ("AllReduce", "ReduceScatter", "AllToAll")
SHARDING, MAX_SHAPES = ("AllGather", "ReduceScatter"), 16
SAMPLE = 2048  # operations in which a pattern is looked for
# Beside activations, the operations of a vocabulary's loss are smaller by at least this.
NEGLIGIBLE = 256
# Dumps come about twice a second, and are the only clock.
DUMP_GAP_US, POINT_US = 50_000, 900_000

# `place` counts a stream's large operations. Small ones, such as a loss that is logged now and then, would break the
# pattern, and so would the short gaps that they leave when they are filtered out. A long gap is a loss.
_INSTANCES = f"""
CREATE TABLE instance AS
WITH found AS (
    SELECT communicator, operation, sn, coalesce(max(bytes), -1) AS bytes, list_sort(list(us)) AS times, avg(us) AS mean
    FROM record WHERE operation NOT IN {POINT_TO_POINT} GROUP BY ALL
), carrying AS (
    SELECT communicator, operation, arg_max(bytes, (count > 2)::INTEGER * 1e20 + bytes::DOUBLE * count) AS main
    FROM (SELECT communicator, operation, bytes, count(*) AS count FROM found GROUP BY ALL) GROUP BY ALL
), sized AS (
    SELECT communicator, operation, sn, bytes, main, mean, bytes = main OR bytes >= main / {NEGLIGIBLE} AS large,
        len(times)::INTEGER AS seen, times[1] AS shortest,
        times[(len(times) + 1) // 2] AS lower, times[(len(times) + 1) // 2 + 1] AS upper,
        sn - lag(sn) OVER (PARTITION BY communicator, operation ORDER BY sn) - 1 AS gap
    FROM found JOIN carrying USING (communicator, operation)
)
SELECT * EXCLUDE gap,
    sum(large::INTEGER + if(gap > 3, gap, 0)) OVER (PARTITION BY communicator, operation ORDER BY sn)::BIGINT AS place
FROM sized
"""
_STREAMS = """
SELECT communicator, operation, max(place), any_value(main), min(bytes), max(bytes) FROM instance WHERE large
GROUP BY ALL ORDER BY ALL
"""
# `part` is 0 for what comes in every step. Each rarer kind of operation is a part of its own.
_STEPS = """
CREATE VIEW arrival AS
SELECT member, communicator, operation, sn, part, blocking, step, warm, written, us, latency,
    mean - us AS ahead, (CASE WHEN us <= lower THEN upper ELSE lower END) - us AS late, us - shortest AS waited
FROM record JOIN (
    SELECT *, (place - 1) // stride AS step FROM instance JOIN stream USING (communicator, operation) WHERE seen > 1
) USING (communicator, operation, sn);

CREATE TABLE summed AS
SELECT member, communicator, part, step, blocking, max(written) AS written, sum(us) AS busy,
    sum(ahead) AS ahead, max(late) AS late, max(waited) AS waited
FROM arrival WHERE step >= warm GROUP BY ALL;

-- Where computing goes on beside the operations, one delay makes the others wait in each of them.
CREATE TABLE step AS
SELECT member, part, step, written, busy, net, if(blocking, net, least(net, late)) AS late,
    if(blocking, -net, least(-net, waited)) AS early,
    if(blocking, latest - ahead, least(latest - ahead, waited)) AS waited
FROM (
    SELECT *, ahead - (CASE WHEN ahead <= lower THEN upper ELSE lower END) AS net
    FROM summed JOIN (
        SELECT communicator, part, step, sorted[-1] AS latest, sorted[len(sorted) // 2] AS lower,
            sorted[len(sorted) // 2 + 1] AS upper
        FROM (SELECT communicator, part, step, list_sort(list(ahead)) AS sorted FROM summed GROUP BY ALL)
        WHERE len(sorted) > 1
    ) USING (communicator, part, step)
);
DROP TABLE summed
"""
_MEANS = """
SELECT member, avg(busy), avg(waited), min(written), count(*) FROM step WHERE part = 0 GROUP BY ALL ORDER BY ALL
"""


class Stream(NamedTuple):
    """One kind of operation in one communicator."""

    operation: str
    span: int
    period: int  # 1 where all are alike
    size: int  # the one that carries most, or 0 where sizes vary with the data
    heavy: bool
    per_cycle: int  # its period, or how often it comes in the pattern that it makes with another kind

    @property
    def cycles(self) -> float:
        return self.span / self.per_cycle


def arrange(database: Database, job: Job) -> None:
    database.run(_INSTANCES)
    streams, rows = _streams(database, job), []
    for run in job.runs:
        run.steps = run.steps or _count_steps([stream for each in run.communicators for stream in streams[each]])
        for communicator in run.communicators:
            rows += _cut(run, communicator, streams[communicator])
    database.run(
        "CREATE TABLE stream (communicator INTEGER, operation operation, part INTEGER, stride BIGINT, "
        "warm INTEGER, blocking BOOLEAN)"
    )
    if rows:
        database.run(f"INSERT INTO stream VALUES {', '.join(map(str, rows))}")
    database.run(_STEPS)
    counts = {}
    for number, busy, waited, first, count in database.rows(_MEANS):
        member = job.members[number - 1]
        for_losses = sum(t.span for t in member.collectives) / sum(t.seen for t in member.collectives)
        # A step of one operation is lost whole, and then leaves the mean as it is.
        scale = for_losses if member.communicator.per_step > 1 else 1
        member.busy_us, member.waiting_us, counts[member] = busy * scale, waited * scale, count
        member.process.warm_us = max(member.process.warm_us, first or 0)
    for run in job.runs:
        if not run.pace and (timed := [member for member in run.members if member in counts]):
            run.pace = _pace(database, max(timed, key=counts.__getitem__).number)
        for communicator in run.communicators:
            communicator.wall_us = run.pace.wall_us if run.pace else max(run.span[1] - run.span[0], 1)
    _add_messages(database, job)


def _streams(database: Database, job: Job) -> dict[Communicator, list[Stream]]:
    """A large job has thousands of communicators, but few shapes of them."""
    shapes: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for number, *shape in database.rows(_STREAMS):
        shapes[(job.communicators[number].ranks, *shape)].append(number)
    wanted = [(numbers[0], shape[1], shape[2] - SAMPLE) for shape, numbers in shapes.items()]
    samples = database.rows(
        "SELECT communicator, operation::VARCHAR, list(place ORDER BY sn), list(bytes ORDER BY sn) FROM instance JOIN "
        f"(VALUES {', '.join(map(str, wanted or [(0, 'Invalid', 0)]))}) wanted (number, name, since) "
        "ON communicator = number AND operation = name::operation AND large AND place > since GROUP BY ALL"
    )
    sizes = {(number, operation): dict(zip(numbers, sizes)) for number, operation, numbers, sizes in samples}
    found = defaultdict(list)
    for (_, operation, span, main, *_), numbers in shapes.items():
        stream = _stream(operation, span, main, sizes[numbers[0], operation])
        for number in numbers:
            found[job.communicators[number]].append(stream)
    known: dict[tuple[Stream, ...], list[Stream]] = {}
    for communicator, streams in found.items():
        if sum(stream.operation in SHARDING and stream.heavy and stream.period == 1 for stream in streams) == 2:
            if tuple(streams) not in known and len(known) < MAX_SHAPES:
                known[tuple(streams)] = _interleaved(database, communicator, streams)
            found[communicator] = known.get(tuple(streams), streams)
    return found


def _stream(operation: str, span: int, main: int, sizes: dict[int, int]) -> Stream:
    pattern = rhythm.period(sizes)
    constant = pattern or list(sizes.values()).count(main) >= 0.9 * len(sizes)
    length = pattern.length if pattern else 1
    return Stream(operation, span, length, main if constant else 0, main >= rhythm.HEAVY_BYTES, length)


def _interleaved(database: Database, communicator: Communicator, streams: list[Stream]) -> list[Stream]:
    """A sharded model's layers may all be alike. Its step then shows only in the order of gathering and reducing."""
    rows = database.rows(
        f"SELECT operation::VARCHAR FROM line SEMI JOIN (FROM member WHERE member = {communicator.members[0].number}) "
        f"USING (file, comm) WHERE operation IN {SHARDING} AND bytes >= {rhythm.HEAVY_BYTES} "
        f"ORDER BY line.rowid LIMIT {SAMPLE}"
    )
    if not (pattern := rhythm.period(dict(enumerate(rows)))):
        return streams
    counts = Counter(operation for (operation,) in rows[-pattern.length :])
    return [stream._replace(per_cycle=counts[stream.operation] or stream.per_cycle) for stream in streams]


def _count_steps(streams: list[Stream]) -> int:
    """A step ends with the reduction of its gradients, so that is the rarest of the heavy operations that reduce."""
    regular = [stream for stream in streams if stream.cycles >= LEAST_STEPS]

    def clarity(stream: Stream) -> tuple[bool, ...]:
        return stream.heavy, stream.operation in REDUCING

    best = max(map(clarity, regular), default=None)
    counts = [stream.cycles for stream in regular if clarity(stream) == best]
    patterned = [stream.cycles for stream in regular if clarity(stream) == best and stream.period > 1]
    # One that is a thousand times rarer than another is for checkpoints or evaluation.
    return round(min((count for count in patterned or counts if count >= max(counts) / 1000), default=0))


def _cut(run: Run, communicator: Communicator, streams: list[Stream]) -> list[tuple[object, ...]]:
    regular = [stream for stream in streams if run.steps and stream.cycles >= 0.75 * run.steps]
    strides = {stream: stream.per_cycle * max(round(stream.cycles / run.steps), 1) for stream in regular}
    heavy = [stream for stream in regular if stream.heavy]
    kinds = {stream.operation for stream in heavy}
    communicator.per_step = sum(strides.values())
    communicator.load = frozenset((stream.operation, stream.period, stream.size) for stream in heavy)
    # Gradients come in buckets of several sizes. Where all ranks gather, they fetch a sharded model ahead of its use.
    communicator.blocking = "AllToAll" in kinds or (
        all(stream.period == 1 for stream in heavy)
        and ("AllGather" not in kinds or communicator.ranks < len(run.processes))
    )
    warm = 2 if run.steps >= 12 else 1
    return [
        (communicator.number, stream.operation, 0, strides[stream], warm, communicator.blocking)
        if stream in strides
        else (communicator.number, stream.operation, part, stream.period, 0, False)
        for part, stream in enumerate(streams, 1)
    ]


def _pace(database: Database, member: int) -> rhythm.Pace | None:
    rows = database.rows(f"SELECT step, written, busy FROM step WHERE member = {member} AND part = 0 ORDER BY step")
    rows = [row for row in rows if row[1] is not None]
    ends = [row for row, after in zip(rows, rows[1:]) if after[1] - row[1] > DUMP_GAP_US]
    # The last dump is written late or never, so it helps only where there are few.
    ends += rows[-1:] if len(ends) < 4 else []
    found = rhythm.pace([row[0] for row in ends], [row[1] for row in ends], POINT_US)
    if not found:
        return None
    steps = rows[-1][0] - rows[0][0] + 1
    return found._replace(wall_us=found.wall_us * steps / (ends[-1][0] - ends[0][0]))


def _add_messages(database: Database, job: Job) -> None:
    steps = {member.number: run.steps for run in job.runs for member in run.members if member.messages and run.steps}
    if not steps:
        return
    # Without the first two steps, in which connections are made.
    for number, mean, count in database.rows(
        "SELECT member, avg(us) FILTER (place > 2 * total / steps), any_value(total) FROM ("
        "SELECT member, us, row_number() OVER (PARTITION BY member ORDER BY sn) AS place, "
        f"count(*) OVER (PARTITION BY member) AS total FROM record WHERE operation IN {POINT_TO_POINT}"
        f") JOIN (VALUES {', '.join(map(str, steps.items()))}) runs (member, steps) USING (member) GROUP BY ALL"
    ):
        job.members[number - 1].messages_us = (mean or 0) * count / steps[number]
