"""What the end of one rank's Flight Recorder dump says."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..flight import reader
from ..flight.reader import Dump, Entry, Origin

LAST_ENTRIES = 200
SCHEDULED, STARTED, COMPLETED = "scheduled", "started", "completed"
_MESSAGES = ("send", "recv")
_MESSAGE = re.compile(r"(send|recv) (\d+)(?:->|<-)(\d+)")
_NAMES = {"_all_gather_base": "all_gather", "_reduce_scatter_base": "reduce_scatter"}
# In the other collectives, ranks may give tensors of different sizes.
_SAME_SIZE = ("all_reduce", "broadcast", "reduce", *_NAMES)


class Operation(NamedTuple):
    group: str
    name: str  # such as all_reduce, send or recv
    tensor: str  # where all ranks must agree on it
    peer: int | None  # a global rank, for a send or a receive
    state: str
    line: str | None
    number: int  # of a collective, in its group

    @property
    def is_message(self) -> bool:
        return self.name in _MESSAGES

    @property
    def look(self) -> tuple[object, ...]:
        """The same for this operation in each step. A message's size may vary."""
        return self.group, self.name, self.peer if self.is_message else self.tensor

    def __str__(self) -> str:
        if self.is_message:
            return f"{'a send to' if self.name == 'send' else 'a receive from'} rank {self.peer}"
        return f"{self.name} {self.number} of group {self.group}"


@dataclass
class Rank:
    origin: Origin
    groups: dict[str, Sequence[int]]
    operations: list[Operation]
    last_activity: float  # on its host's clock
    longest_pause: float
    timeout: float
    was_moving: bool  # an operation ended in the moment before the dump
    quiet: float = 0.0  # seconds from its last activity to the dump
    stack: list[str] = field(default_factory=list)

    @cached_property
    def pending(self) -> list[int]:
        return [place for place, its in enumerate(self.operations) if its.state != COMPLETED]

    @cached_property
    def collectives(self) -> dict[str, dict[int, Operation]]:
        found: dict[str, dict[int, Operation]] = defaultdict(dict)
        for operation in self.operations:
            if operation.name not in _MESSAGES:
                found[operation.group].setdefault(operation.number, operation)
        return dict(found)


def digest(dump: Dump) -> dict[str, Any]:
    """Runs where the dump is parsed. Lines of code are kept only where they can be asked for."""
    entries = list(_with_batches_undone(dump.entries))
    first = next((place for place, entry in enumerate(entries) if entry.state != COMPLETED), len(entries))
    kinds: dict[tuple[object, ...], int] = {}  # each step repeats the same few
    places = []
    for place, entry in enumerate(entries):
        message, members = _MESSAGE.match(entry.name), dump.groups.get(entry.group, ())
        peer = members[int(message[3])] if message and int(message[3]) < len(members) else None
        name = message[1] if message else _NAMES.get(entry.name, entry.name)
        tensor = entry.tensor if message or entry.name in _SAME_SIZE else ""
        line = reader.callers_line(entry) if first - 2 <= place <= first + 8 else None
        places.append(kinds.setdefault((entry.group, name, tensor, peer, entry.state, line), len(kinds)))
    times = sorted(
        moment / 1e6
        for entry in entries
        for moment in (entry.created_us, entry.retired and entry.completed_us)
        if moment
    )
    return {
        "groups": {name: _compact(members) for name, members in dump.groups.items()},
        "kinds": list(kinds),
        "places": places,
        "numbers": [entry.number for entry in entries],
        "last_activity": times[-1] if times else 0,
        "longest_pause": max((later - earlier for earlier, later in zip(times, times[1:])), default=0),
        "timeout": entries[-1].timeout_s if entries else 600,
        "was_moving": any(entry.state == COMPLETED and not entry.retired for entry in entries),
    }


def _with_batches_undone(entries: list[Entry]) -> list[Entry]:
    """A batch ends in an entry "coalesced". Only that has a state: the operations in it stay "scheduled"."""
    found: list[Entry] = []
    for place, entry in enumerate(entries):
        if entry.name != "coalesced":
            found.append(entry)
            continue
        start = place
        while start and _is_in_batch(entries[start - 1], entries[place - 1], entry):
            start -= 1
        if start == place and place and entry.number:  # a batch of collectives that has no entries of its own
            found.append(entry)
        for back in range(1, place - start + 1):
            found[-back] = found[-back]._replace(
                state=entry.state, retired=entry.retired, completed_us=entry.completed_us
            )
    return found


def _is_in_batch(entry: Entry, last: Entry, end: Entry) -> bool:
    same = (entry.group, entry.is_p2p, entry.number) == (end.group, last.is_p2p, last.number)
    return same and entry.name != "coalesced" and (entry.is_p2p or entry.number == end.number)


def _compact(members: Sequence[int]) -> object:
    """Or the dumps of N ranks would hold N times N numbers."""
    return {"range": [members.start, members.stop, members.step]} if isinstance(members, range) else members


def operations_of(stored: Mapping[str, Any]) -> list[Operation]:
    kinds = stored["kinds"]
    return [Operation._make((*kinds[at], number)) for at, number in zip(stored["places"], stored["numbers"])]


def from_digest(origin: Origin, stored: Mapping[str, Any], written: float) -> Rank:
    groups = {name: range(*its["range"]) if isinstance(its, dict) else its for name, its in stored["groups"].items()}
    operations = operations_of(stored)
    quiet = written - stored["last_activity"] if operations else 0
    return Rank(
        origin,
        groups,
        operations,
        stored["last_activity"],
        stored["longest_pause"],
        stored["timeout"],
        stored["was_moving"],
        quiet,
    )
