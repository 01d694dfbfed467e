"""Which of two heads a run works through."""

from __future__ import annotations

from ...module_utils._components._slurm import shared_state
from .._model._inventory import HEAD, Groups, head_of
from ._store import Store
from ._task import Task, Unreachable

ANSWERS = "the first head answers"


def probe(task: Task) -> None:
    """The target is the first head. It is asked once, so that a run never changes heads half-way."""
    with (note := task.store / ANSWERS).locked():
        if note.get() is None:
            try:
                note.put(task.read(shared_state.answers, None))
            except Unreachable as failure:
                note.put(False)
                task.warnings.append(f"{failure}, so this run works through the other head")


def absent(store: Store, groups: Groups) -> str | None:
    return head_of(groups) if (store / ANSWERS).get() is False else None


def acting(store: Store, groups: Groups) -> str | None:
    return head_of(groups, absent(store, groups))


def other(store: Store, groups: Groups) -> str | None:
    return next((host for host in groups.get(HEAD, ()) if host != acting(store, groups)), None)
