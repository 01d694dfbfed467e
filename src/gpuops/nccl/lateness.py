"""Which ranks are late in which communicator, beyond what noise explains and by enough to matter."""

from __future__ import annotations

import statistics
from bisect import bisect_left
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from . import delays
from .database import Database
from .delays import Delay, Series
from .measures import Job, Member, Process, Run

# With a sharded model, a rank that trails by a layer makes the others wait for this much of a step or more.
TRAILING = 0.25
# A rank is a victim if its waiting elsewhere covers this much of its lateness.
EXPLAINED = 0.6
# A wait and the lateness that it causes may be written one dump apart.
DUMP_US = 600_000

# Noise is read on a rank's early side, which its own delays do not disturb.
_SUMMARY = """
SELECT member, part, (q[2] - q[1]) / 1.03, q[3], late, early, most FROM (
    SELECT member, part, quantile_cont(net, [0.1, 0.4, 0.5]) AS q, median(late) AS late, avg(early) AS early,
        max(late) AS most
    FROM step GROUP BY ALL
) ORDER BY ALL
"""


class Lateness(NamedTuple):
    member: Member
    delay: Delay
    waited_in: Member | None = None  # for stalls that are only the echo of waits there


class Findings(NamedTuple):
    """Of one run."""

    late: list[Lateness]
    stalls: dict[Process, list[float]]  # each rank's own, also where they are too few to matter
    trailing: list[Lateness]  # waited for in many operations, but little in each
    skew: list[Lateness]  # steady, but too small to matter
    early: list[Lateness]  # they wait for most of the others
    # With a sharded model, waits in a step's operations may or may not be the same delay. This is their sum.
    most_us: dict[Member, float]


def find(database: Database, job: Job) -> dict[Run, Findings]:
    runs = {member: run for run in job.runs for member in run.members}
    found = {run: Findings([], {}, [], [], [], {}) for run in job.runs}
    noises, candidates = defaultdict(list), []
    for number, part, noise, net, late, early, most in database.rows(_SUMMARY):
        member = job.members[number - 1]
        if not (pace := (run := runs[member]).pace):
            continue
        family = run, part, member.communicator.ranks, member.communicator.load
        noises[family].append(noise)
        if most > delays.least_that_matters(pace.step_us):
            candidates.append((member, part, family, pace))
        if not part:
            _note_doubts(found[run], run, member, net=net, late=late, early=early)
    usual = {family: statistics.median_low(values) for family, values in noises.items()}
    all_series = series_of(database, "late", [member for member, *_ in candidates])
    processes = {member.process for member, *_ in candidates if len(member.process.members) > 1}
    waits = _Waits(database, [member for process in processes for member in process.members])
    for member, part, family, pace in candidates:
        run, series = runs[member], all_series[member.number, part]
        bar, noise = delays.least_that_matters(pace.step_us), usual[family]
        judge = (
            partial(_rare, member, run)
            if part
            else partial(delays.judge, bar_us=bar, noise_us=noise, wall_us=pace.wall_us)
        )
        if (delay := judge(series)) and delay.steady:
            found[run].late.append(Lateness(member, delay))
            continue
        own, waited_in = waits.set_aside(member, series, bar, pace.step_us)
        if delay and (left := judge(own)):
            found[run].late.append(Lateness(member, left))
        elif delay:
            found[run].late.append(Lateness(member, delay, waited_in))
        sizes = [] if part and not delay else delays.stall_sizes(own, bar, noise)
        found[run].stalls[member.process] = max(sizes, found[run].stalls.get(member.process, []), key=sum)
    return found


def _note_doubts(found: Findings, run: Run, member: Member, *, net: float, late: float, early: float) -> None:
    """From a rank's usual step: what is no proof of a straggler, but may keep the job from being cleared."""
    assert run.pace
    step_us, communicator = run.pace.step_us, member.communicator
    bar = max(2 * delays.least_that_matters(step_us), delays.SKEW_US)
    sharded = any(operation == "AllGather" for operation, _, _ in communicator.load)
    # One delay shows in most of a step's operations. Waits in a few of them are separate delays, which add up.
    separate = bar < net < late * communicator.per_step / 4
    if separate or (sharded and net > TRAILING * step_us):
        found.trailing.append(Lateness(member, _always(late, run)))
    if sharded:
        found.most_us[member] = net
    if late > delays.MATTERS * step_us:
        found.skew.append(Lateness(member, _always(late, run)))
    if early > bar and communicator.ranks > 2:
        found.early.append(Lateness(member, _always(early, run)))


class _Waits:
    """When each rank waited for longer than it usually does, on its own clock."""

    def __init__(self, database: Database, members: list[Member]) -> None:
        self.of: dict[int, list[tuple[float, float]]] = defaultdict(list)
        for (number, part), series in series_of(database, "waited", members).items():
            usual = 0 if part else statistics.median(series.late_us)
            unusual = zip(series.moments, (us - usual for us in series.late_us))
            self.of[number] += [(moment, us) for moment, us in unusual if us > delays.SKEW_US / 5]

    def set_aside(self, member: Member, series: Series, bar_us: float, step_us: float) -> tuple[Series, Member | None]:
        """The series without the stalls that came with a wait in another communicator, and where most of those were."""
        others = [other for other in member.process.members if other is not member]
        waits = sorted((*wait, place) for place, other in enumerate(others) for wait in self.of[other.number])
        own, where = list(series.late_us), Counter[int]()
        for step, (moment, late) in enumerate(zip(series.moments, series.late_us)):
            if late > bar_us:
                reach = DUMP_US + step_us + late
                near = waits[bisect_left(waits, (moment - reach,)) : bisect_left(waits, (moment + reach,))]
                large = [(us, place) for _, us, place in near if us > late / 5]
                if sum(us for us, _ in large) >= EXPLAINED * late:
                    own[step] = 0
                    where[max(large)[1]] += 1
        return series._replace(late_us=own), others[where.most_common(1)[0][0]] if where else None


def _always(late_us: float, run: Run) -> Delay:
    return Delay("steady", late_us, late_us * run.steps, (), ())


def _rare(member: Member, run: Run, series: Series) -> Delay | None:
    """In operations that do not come in every step, such as a checkpoint's. Their steps are found by the clock."""
    assert run.pace
    warm, step_us = member.process.warm_us, run.pace.wall_us / run.steps
    by_step: dict[int, tuple[float, float]] = {}
    for moment, late in zip(series.moments, series.late_us):
        if moment > warm:
            step = round((moment - warm) / step_us) + 2
            by_step[step] = moment, late + by_step.get(step, (0, 0))[1]
    if not by_step:
        return None
    moments, late_us = zip(*by_step.values())
    bar = delays.least_that_matters(run.pace.step_us)
    delay = delays.stalls(Series(list(by_step), moments, late_us), bar, 0, 0)
    delay = delay and delay._replace(total_us=sum(by_step[step][1] for step in delay.steps))
    return delay if delay and delays.matters(delay, run.pace.wall_us) else None


def series_of(database: Database, column: str, members: list[Member]) -> dict[tuple[int, int], Series]:
    """By member and part."""
    rows = database.rows(
        f"SELECT member, part, list(step), list(coalesce(written, 0)), list({column}) FROM step "
        f"WHERE member IN (SELECT unnest({[member.number for member in members] or [0]})) GROUP BY ALL"
    )
    return {(number, part): Series(*zip(*sorted(zip(*columns)))) for number, part, *columns in rows}


def in_most_operations(database: Database, late: list[Lateness]) -> list[Lateness]:
    """Those that lose a little before nearly every operation of a step, as a slow GPU does."""
    able = [
        x for x in late if x.delay.steady and x.member.communicator.blocking and x.member.communicator.per_step >= 8
    ]
    if not able:
        return []
    spans = ", ".join(str((x.member.number, x.delay.steps[0], x.delay.steps[-1])) for x in able)
    usual = dict(
        database.rows(
            f"SELECT member, quantile_cont(late, 0.3) FROM arrival JOIN (VALUES {spans}) spans (member, first, last) "
            "USING (member) WHERE part = 0 AND step BETWEEN first AND last GROUP BY ALL"
        )
    )
    return [x for x in able if usual[x.member.number] * x.member.communicator.per_step >= x.delay.typical_us / 2]


def side(database: Database, lateness: Lateness) -> str | None:
    """Verbose records say when the host launched an operation. A late host has less time from there to the end."""
    if not database.verbose or not lateness.delay.steps:
        return None
    member = lateness.member
    share = database.value(
        "WITH own AS (SELECT arg_max({'operation': operation, 'sn': sn, 'late': late, 'own': latency}, late) AS worst "
        f"FROM arrival WHERE member = {member.number} AND part = 0 "
        f"AND step IN (SELECT unnest({list(lateness.delay.steps)})) GROUP BY step) "
        "SELECT median((latency - own) / late) FROM record JOIN (SELECT unnest(worst) FROM own) USING (operation, sn) "
        f"WHERE communicator = {member.communicator.number} AND member != {member.number} AND late > 0"
    )
    return None if share is None else "host" if share > 0.6 else "gpu" if abs(share) < 0.3 else None
