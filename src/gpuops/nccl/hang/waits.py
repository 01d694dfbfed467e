"""Follows who waits for whom, across process groups, to the ranks that wait for nobody or have left the common path."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...text import plural
from .ranks import COMPLETED, SCHEDULED, STARTED, Operation, Rank

DIED, HOST, GPU, SKIPPED, MISMATCH, UNMATCHED = "died", "host", "gpu", "skipped", "mismatch", "unmatched"
LOOK_BACK = 8  # collectives before the stuck one, in which the ranks may already have parted
MOST_SKIPPED = 16
NEEDS_TIMING = (
    "Every rank has launched it, so a GPU is stuck or the network is. To tell which GPU, run the job with "
    "TORCH_NCCL_ENABLE_TIMING=1; gpuops job shows any Xid or port fault."
)


class Blame(NamedTuple):
    rank: int
    cause: str
    detail: str
    line: str | None = None
    sure: bool = True


class Waits:
    """Each rank waits at its first operation that has not ended. Each such operation is looked at once."""

    def __init__(self, ranks: Mapping[int, Rank]) -> None:
        self.ranks = ranks
        self.gaps: list[str] = []
        self.blames: list[Blame] = []
        self.waiters: dict[tuple[str, int], list[int]] = defaultdict(list)
        self.moving = False  # the dumps are from different moments of a job that went on
        for number, rank in ranks.items():
            if rank.pending and (first := rank.operations[rank.pending[0]]).is_message:
                self.blames += self._of_messages(number, rank)
            elif rank.pending:
                self.waiters[first.group, first.number].append(number)
        parted: dict[str, list[Blame]] = {}
        for (group, place), waiters in sorted(self.waiters.items()):
            members = self.ranks[waiters[0]].groups.get(group, ())
            if group not in parted:
                self.blames += parted.setdefault(group, self._parting(group, place, members))
            if not parted[group]:
                self.blames += self._of_collective(group, place, waiters, members)

    def _parting(self, group: str, stuck: int, members: Sequence[int]) -> list[Blame]:
        """Ranks that called something else than the others, at the stuck collective or shortly before it."""
        calls = {number: self.ranks[number].collectives.get(group, {}) for number in members if number in self.ranks}

        def looks(place: int) -> dict[int, tuple[object, ...]]:
            return {number: own[place].look for number, own in calls.items() if place in own}

        place = next((at for at in range(stuck - LOOK_BACK, stuck + 1) if len(set(looks(at).values())) > 1), None)
        if place is None:
            return []
        seen = looks(place)
        (usual, most), (_, second), *_ = Counter(seen.values()).most_common()
        if most == second:
            kept_on = {look for number, look in seen.items() if _keeps_habit(self.ranks[number], calls[number][place])}
            if len(kept_on) != 1:
                self.gaps.append(
                    f"The ranks disagree on collective {place} of group {group}, and no side is a majority."
                )
                return [
                    Blame(number, MISMATCH, f"called {_spelt(calls[number][place])}", sure=False) for number in seen
                ]
            (usual,) = kept_on
        model = max((calls[number] for number, look in seen.items() if look == usual), key=len)
        return [_how_it_parted(number, calls[number], model, place) for number, look in seen.items() if look != usual]

    def _of_collective(self, group: str, place: int, waiters: list[int], members: Sequence[int]) -> Iterator[Blame]:
        known = {number: self.ranks[number] for number in members if number in self.ranks}
        waiter = self.ranks[waiters[0]]
        wanted = waiter.collectives[group][place]
        latest = {number: max(rank.collectives.get(group, ()), default=None) for number, rank in known.items()}
        # A rank whose last entries show nothing of the group has not called it lately, unless it has run far ahead.
        absent = [number for number, last in latest.items() if last is None or last < place]
        calls = {number: call for number, rank in known.items() if (call := rank.collectives.get(group, {}).get(place))}
        self.moving |= bool(absent) and any(
            call.state == COMPLETED and call.name != "broadcast" for call in calls.values()
        )
        few = len(absent) == 1 or 2 * len(absent) < len(members)
        for number in absent:
            rank = known[number]
            if _went_past(rank, wanted, waiter):
                yield Blame(
                    number, SKIPPED, f"skipped {wanted}, and went on", wanted.line, sure=few or _was_habit(rank, wanted)
                )
            elif not rank.pending:
                yield Blame(number, HOST, f"has not launched {wanted}", _last_line(rank), sure=few)
        if not absent and len(waiters) == len(known):
            yield from self._of_launched(wanted, calls, len(members))
        elif not absent and sum(bool(rank.pending) for rank in known.values()) == len(waiters):
            self.gaps.append(f"Some ranks have finished {wanted} and others have not, which points to the network.")

    def _of_launched(self, wanted: Operation, calls: Mapping[int, Operation], size: int) -> Iterator[Blame]:
        late = [number for number, call in calls.items() if call.state == SCHEDULED]
        if late and len(late) < len(calls):
            for number in late:
                detail = f"launched {wanted}, but its GPU is still busy with earlier work"
                yield Blame(
                    number, GPU, detail, _last_line(self.ranks[number]), sure=len(late) == 1 or 2 * len(late) < size
                )
        elif len(calls) < size:
            self.gaps.append(
                f"All ranks that left a dump wait in {wanted}, and {plural(size - len(calls), 'rank')} left none."
            )
        elif all(call.state == STARTED for call in calls.values()):
            self.gaps.append(
                f"Every GPU has started {wanted}, which points to the network; gpuops job shows port faults."
            )
        else:
            self.gaps.append(f"The job waits in {wanted}. {NEEDS_TIMING}")

    def _of_messages(self, number: int, rank: Rank) -> Iterator[Blame]:
        """All of a first batch: any of its messages may be the one that holds it up."""
        batch = _first_batch(rank)
        for own in batch:
            if own.peer is None or not (peer := self.ranks.get(own.peer)):
                self.gaps.append(f"Rank {number} waits in {own}, which left no dump.")
                continue
            wanted = own._replace(name="recv" if own.name == "send" else "send", peer=number)
            answer = next((peer.operations[at] for at in peer.pending if peer.operations[at].look == wanted.look), None)
            if answer and answer.tensor != own.tensor:
                usual = _usual_tensor(rank, own) == _usual_tensor(peer, wanted) == own.tensor
                yield Blame(
                    own.peer, MISMATCH, f"called {wanted} of {answer.tensor}, not {own.tensor}", answer.line, sure=usual
                )
            elif answer and (own.state, answer.state) == (STARTED, SCHEDULED) and answer in _first_batch(peer):
                yield Blame(
                    own.peer, GPU, f"launched {wanted}, but its GPU is still busy with earlier work", answer.line
                )
            elif answer:
                continue
            elif len(batch) > 1 and _has_just_done(peer, wanted):
                continue  # this one of the batch may be over
            elif _went_past(peer, wanted, rank):
                yield Blame(own.peer, UNMATCHED, f"left out {wanted}, and went on", None, sure=_was_habit(peer, wanted))
            elif not peer.pending:
                yield Blame(own.peer, HOST, f"has not launched {wanted}", _last_line(peer))


def _first_batch(rank: Rank) -> list[Operation]:
    first, pending = rank.operations[rank.pending[0]], (rank.operations[place] for place in rank.pending)
    return [
        its
        for its in pending
        if first.is_message and its.is_message and (its.group, its.number) == (first.group, first.number)
    ]


def _spelt(call: Operation) -> str:
    return f"{call.name} of {call.tensor}" if call.tensor else call.name


def _last_line(rank: Rank) -> str | None:
    before = rank.operations[: rank.pending[0]] if rank.pending else rank.operations
    return next((operation.line for operation in reversed(before) if operation.line), None)


def _how_it_parted(number: int, own: Mapping[int, Operation], model: Mapping[int, Operation], place: int) -> Blame:
    def follows(shift: int) -> bool:
        pairs = [(own[at].look, model[at + shift].look) for at in own if at >= place and at + shift in model]
        return bool(pairs) and all(ours == theirs for ours, theirs in pairs)

    # Had it only called another size, its later calls would be in step with the others' again.
    later = [own[at].look == model[at].look for at in own if at > place and at in model]
    in_step = bool(later) and all(later) and own[place].name == model[place].name
    habitual = any(call.look == own[place].look for at, call in own.items() if at < place)
    if not in_step and (any(map(follows, range(1, MOST_SKIPPED))) or (habitual and not _is_extra(own, model, place))):
        return Blame(
            number, SKIPPED, f"skipped {model[place]} ({_spelt(model[place])}), and went on", model[place].line
        )
    which = f"collective {place} of group {own[place].group}"
    detail = f"called {_spelt(own[place])} as {which}, and the others {_spelt(model[place])}"
    return Blame(number, MISMATCH, detail, own[place].line)


def _is_extra(own: Mapping[int, Operation], model: Mapping[int, Operation], place: int) -> bool:
    pairs = [own[at + 1].look == model[at].look for at in model if at >= place and at + 1 in own]
    return bool(pairs) and all(pairs)


def _keeps_habit(rank: Rank, call: Operation) -> bool:
    """Whether it has made this call after the same one before."""
    looks = [its.look for its in rank.operations[: rank.operations.index(call) + 1]]
    return len(looks) > 2 and (looks[-2], looks[-1]) in zip(looks[:-2], looks[1:-1])


def _was_habit(rank: Rank, wanted: Operation) -> bool:
    return any(operation.look == wanted.look for operation in rank.operations)


def _usual_tensor(rank: Rank, message: Operation) -> str | None:
    sizes = {its.tensor for its in rank.operations if its.look == message.look and its.state == COMPLETED}
    return sizes.pop() if len(sizes) == 1 else None


def _has_just_done(rank: Rank, wanted: Operation) -> bool:
    done = rank.operations[: rank.pending[0]] if rank.pending else rank.operations
    return any(its.look == wanted.look and its.number == done[-1].number for its in done[-MOST_SKIPPED:])


def _went_past(rank: Rank, wanted: Operation, waiter: Rank) -> bool:
    """Whether it has launched a collective that the waiter launches only later, and has broken its habit to do so."""
    later = (its for its in waiter.operations[waiter.pending[0] + 1 :] if not its.is_message)
    passed = next((its for its in later if its.number in rank.collectives.get(its.group, ())), None)
    # Ranks need not launch in one order, so what counts is this rank's own: it is overdue by its earlier steps.
    looks = [its.look for its in rank.operations]
    places = [at for at, look in enumerate(looks) if look == wanted.look]
    if len(places) < 2:
        return bool(passed)
    longest = max(after - before for before, after in zip(places, places[1:]))
    return len(looks) - places[-1] > longest and (bool(passed) or len(places) > 2)
