"""From the evidence on one program to the answer. It names a rank only on evidence about that rank."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ... import errors_in_output as said
from ...errors_in_output import Error
from ...text import MAX_NAMED, plural, some
from ..flight.reader import Origin
from .ranks import Rank
from .waits import DIED, GPU, HOST, MISMATCH, SKIPPED, UNMATCHED, Blame, Waits

Answer = dict[str, Any]
CULPRIT, NONE, UNKNOWN = "culprit", "none", "unknown"
LEAST_WAIT, MOST_PATIENCE = 10, 120
MAX_DETAIL = 160
DUMP_DELAY = 120  # from a timeout until its dumps are written
WORDS = {
    DIED: "died",
    HOST: "is stuck on its host",
    GPU: "has a stuck GPU",
    SKIPPED: "skipped a collective",
    MISMATCH: "called another collective than the others",
    UNMATCHED: "left a message unmatched",
}


@dataclass
class Evidence:
    ranks: dict[int, Rank] = field(default_factory=dict)
    origins: dict[int, Origin] = field(default_factory=dict)  # also of ranks whose dump is damaged, or never came
    errors: list[Error] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    hung: bool = False  # its node saw that while it ran
    failed_at: float | None = None  # the end of a job that did not complete
    # Only for a job that was asked while it ran.
    live: bool = False
    progressed: bool = False
    gone: set[int] = field(default_factory=set)  # no process is this rank any more
    stopped: set[int] = field(default_factory=set)  # by a signal or a debugger
    stacks: dict[int, list[str]] = field(default_factory=dict)
    behind: list[str] = field(default_factory=list)  # by NCCL's own word

    @property
    def size(self) -> int:
        named = (*self.origins, *(error.rank for error in self.errors if error.rank is not None))
        return max([0, *(len(rank.groups.get("0", ())) for rank in self.ranks.values()), *(rank + 1 for rank in named)])

    def having(self, *kinds: str) -> set[int | None]:
        return {error.rank for error in self.errors if error.kind in kinds}


def judge(evidence: Evidence) -> Answer:
    if evidence.progressed:
        return _answer(evidence, NONE, "The job is making progress: its collectives went on between two looks.")
    if deaths := _deaths(evidence):
        if len(deaths) == evidence.size > 1 or (len(deaths) > 1 and 2 * len(deaths) > evidence.size):
            return _answer(
                evidence,
                UNKNOWN,
                f"Most ranks failed by themselves. Rank {deaths[0].rank}: {deaths[0].detail}.",
                deaths,
            )
        return _with_culprits(evidence, deaths)
    waits = Waits(evidence.ranks)
    blames = list(
        {
            blame.rank: blame for blame in sorted(waits.blames, key=lambda blame: (blame.sure, blame.cause != HOST))
        }.values()
    )
    blames += [Blame(rank, HOST, "is stopped, by a signal or a debugger") for rank in sorted(evidence.stopped)]
    waiting = [rank for rank in evidence.ranks.values() if rank.pending]
    troubled = evidence.having(said.TIMEOUT, said.PEER_GONE, said.TOLD)
    absent = sorted(set(range(evidence.size)) - evidence.ranks.keys())
    gaps = [*dict.fromkeys(waits.gaps)][:MAX_NAMED]
    gaps += [f"No whole dump of rank {some(map(str, absent))}; that proves nothing about it."] if absent else []
    if not evidence.ranks:
        return _answer(evidence, UNKNOWN, "There is no Flight Recorder dump to judge by.", [], evidence.behind)
    # Once a peer is gone, PyTorch marks what it gives up as completed, so the dumps no longer show who was where.
    if evidence.having(said.PEER_GONE) and not evidence.having(said.TIMEOUT):
        return _answer(
            evidence, UNKNOWN, "Ranks lost a peer, and nothing shows which went first. It may be the network.", [], gaps
        )
    if not (troubled or (evidence.hung and waiting) or _has_waited(evidence, waiting)):
        return _without_proof_of_a_hang(evidence, waits, blames, absent, gaps)
    if sure := [blame for blame in blames if blame.sure]:
        # A rank that has left the common path can leave others idle, but an idle one sends nobody astray.
        return _with_culprits(evidence, [blame for blame in sure if blame.cause not in (HOST, GPU)] or sure)
    lead = "The job hangs" if waiting else "The job timed out outside the operations that its dumps show"
    return _answer(evidence, UNKNOWN, f"{lead}, and the evidence does not show for whom.", blames, gaps)


def _deaths(evidence: Evidence) -> list[Blame]:
    timed_out = evidence.having(said.TIMEOUT)
    by_task: dict[int | None, list[int]] = {}
    for origin in evidence.origins.values():
        by_task.setdefault(origin.task, []).append(origin.rank)
    found: dict[int, Blame] = {}
    for error in said.own_errors(evidence.errors):
        rank = error.rank
        if (
            rank is None
            and error.task is not None
            and by_task.get(error.task) == [error.task]
            and len(by_task) == len(evidence.origins)
        ):
            rank = error.task
        # One that wrote a dump after a timeout was alive at the time.
        if (
            rank is not None
            and not (timed_out and rank in evidence.ranks)
            and not (evidence.live and rank in evidence.ranks)
        ):
            found.setdefault(rank, Blame(rank, DIED, error.text, error.where))
    victims = evidence.having(said.TIMEOUT, said.PEER_GONE, said.TOLD, said.STOPPED)
    if found:
        return list(found.values())
    if len(gone := evidence.gone - victims) == 1 and any(rank.pending for rank in evidence.ranks.values()):
        return [Blame(min(gone), DIED, "its process is gone")]
    silent = set(range(evidence.size)) - victims - evidence.origins.keys()
    # Slurm ends all tasks of a step without naming them, so silence then says nothing.
    ended_by_slurm = None in evidence.having(said.STOPPED) and not evidence.having(said.EXIT)
    if (
        len(silent) != 1
        or timed_out
        or ended_by_slurm
        or len(evidence.having(said.PEER_GONE) - {None}) < 2 - (evidence.size == 2)
    ):
        return []
    (rank,) = silent
    if (caught := evidence.having(said.CAUGHT)) == {rank}:
        words = next(
            error.text for error in reversed(evidence.errors) if error.kind == said.CAUGHT and error.rank in caught
        )
        return [Blame(rank, SKIPPED, f'it alone said "{words}", went on, and ended before the others')]
    return [Blame(rank, DIED, "every other rank reports that a peer is gone or has failed, and it reports nothing")]


def _has_waited(evidence: Evidence, waiting: list[Rank]) -> bool:
    if evidence.live:
        usual = max(rank.longest_pause for rank in evidence.ranks.values())
        return bool(waiting) and min(rank.quiet for rank in waiting) > min(max(LEAST_WAIT, 2 * usual), MOST_PATIENCE)
    # A copied file has a new time, so only a time that fits the job's own timeout counts.
    moving = any(rank.was_moving for rank in evidence.ranks.values())
    return not moving and any(0 <= rank.quiet - rank.timeout <= DUMP_DELAY for rank in waiting)


def _without_proof_of_a_hang(
    evidence: Evidence, waits: Waits, blames: list[Blame], absent: list[int], gaps: list[str]
) -> Answer:
    astray = [blame for blame in blames if blame.sure and blame.cause in (SKIPPED, MISMATCH, UNMATCHED)]
    ranks, quiet = evidence.ranks.values(), min(rank.quiet for rank in evidence.ranks.values())
    moving = not evidence.live and (waits.moving or any(rank.was_moving for rank in ranks))
    if astray and not moving:  # no healthy job does that, however briefly
        return _with_culprits(evidence, astray)
    if absent or said.own_errors(evidence.errors):
        return _answer(evidence, UNKNOWN, "No hang shows, but the evidence is not complete.", [], gaps)
    written = max(rank.last_activity + rank.quiet for rank in ranks)
    if evidence.hung or (evidence.failed_at and written < evidence.failed_at - DUMP_DELAY):
        return _answer(evidence, UNKNOWN, "No hang shows, but the dumps are from well before the job's end.")
    if moving and not astray:
        return _answer(evidence, NONE, "No hang: the job was making progress when it wrote its dumps.")
    if not any(rank.pending for rank in ranks):
        if evidence.live and quiet > MOST_PATIENCE:
            lead = f"No rank waits in NCCL, and none has launched a collective for {quiet:.0f} s."
            return _answer(evidence, UNKNOWN, f"{lead} All are busy on their hosts, or wait for something else.")
        return _answer(evidence, NONE, "No hang: no rank waits in a collective.")
    if evidence.live:
        return _answer(
            evidence,
            UNKNOWN,
            f"Ranks have waited for {quiet:.0f} s, which a healthy job may do. Ask again in a minute.",
            blames,
        )
    lead = (
        "Ranks were waiting when they wrote their dumps, but nothing says for how long. Add the job's standard error."
    )
    return _answer(evidence, UNKNOWN, lead, blames)


def _described(evidence: Evidence, blames: Iterable[Blame]) -> list[dict[str, Any]]:
    told = {error.rank: error for error in evidence.errors if error.pid}
    found = []
    for blame in sorted(blames):
        origin, error = evidence.origins.get(blame.rank, Origin(blame.rank)), told.get(blame.rank, Error("", ""))
        where = {"host": origin.host or error.host, "pid": origin.pid or error.pid}
        found.append(
            {
                "rank": blame.rank,
                "cause": blame.cause,
                **where,
                "detail": blame.detail,
                "line": blame.line,
                "stack": evidence.stacks.get(blame.rank, []),
            }
        )
    return found


def _with_culprits(evidence: Evidence, blames: list[Blame]) -> Answer:
    culprits = _described(evidence, blames)
    verdict = list(map(sentence, culprits[:MAX_NAMED]))
    verdict += [f"{plural(len(culprits) - MAX_NAMED, 'more rank')} did the like."] if culprits[MAX_NAMED:] else []
    return {**_answer(evidence, CULPRIT, ""), "verdict": verdict, "culprits": culprits}


def sentence(blame: dict[str, Any]) -> str:
    known = ", ".join(filter(None, (blame["host"], blame["pid"] and f"pid {blame['pid']}")))
    detail = blame["detail"] if blame["cause"] == DIED or blame["detail"].startswith("it ") else f"it {blame['detail']}"
    detail = detail if len(detail) < MAX_DETAIL else f"{detail[:MAX_DETAIL]}[...]"
    place = {HOST: "Its last operation was launched at", GPU: "Look at the work after"}.get(blame["cause"], "See")
    line = f" {place} {blame['line']}." if blame["line"] else ""
    return f"Rank {blame['rank']}{f' ({known})' * bool(known)} {WORDS[blame['cause']]}: {detail.rstrip('.')}.{line}"


def _answer(
    evidence: Evidence, conclusion: str, lead: str, suspects: Iterable[Blame] = (), gaps: Iterable[str] = ()
) -> Answer:
    waiting = [rank.quiet for rank in evidence.ranks.values() if rank.pending]
    return {
        "conclusion": conclusion,
        "verdict": [lead],
        "culprits": [],
        "suspects": _described(evidence, suspects),
        "missing": [*gaps, *evidence.missing],
        "ranks": evidence.size,
        "dumps": len(evidence.ranks),
        "waiting_ranks": len(waiting),
        "waited_s": round(min(waiting)) if waiting and evidence.live and not evidence.progressed else None,
    }


def most_telling(answers: list[Answer]) -> Answer:
    """Of the programs of one job, in the order in which they ran: the last that went wrong."""
    return max(reversed(answers), key=lambda answer: (answer["conclusion"] == CULPRIT, answer["conclusion"] == UNKNOWN))
