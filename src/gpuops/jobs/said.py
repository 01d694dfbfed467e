"""The errors in one run's part of a job's output. Only the job's owner and root get them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import errors_in_output, output
from ..errors import Failure
from ..errors_in_output import Error
from . import step_output
from .nodes import Record
from .queue import Entry

READ_SECONDS = 60
NOT_YOURS = "only the job's owner and root may read it"


class Said(NamedTuple):
    errors: list[Error]
    paths: list[str]  # the first error is in the last of them
    problem: str = ""  # why it was not read


def _noted(records: Sequence[Record], key: str, otherwise: Any) -> Any:
    """Only the record of the job's first node has it."""
    return next((record[key] for record in records if key in record), otherwise)


def by_run(entry: Entry, records: Sequence[Record], following: Sequence[Record] = ()) -> Said:
    """`following` are the records of the next run, whose start is this one's end."""
    if entry.uid is None or os.geteuid() not in (0, entry.uid):
        return Said([], [], NOT_YOURS)
    starts = _noted(records, "output_start", {})
    ends = _noted(records, "output_end", None) or _noted(following, "output_start", None) or {}
    restart = records[0]["restart"] if records else entry.restart
    if starts is None or (restart and not starts):
        return Said([], [], "no record says where this run's part of it begins")
    try:
        paths = list(starts) or list(ends) or _noted(records, "output", None)
        paths = output.paths_of(str(entry.id)) if paths is None else paths
    except Failure:
        return Said([], [], "Slurm has forgotten where it is")
    # Nothing marks where a run begins in a step's file.
    of_steps = [] if restart or following else step_output.patterns(entry)
    if not (paths := [path for path in paths if path != os.devnull]) and not of_steps:
        return Said([], [], "it went to no file")
    if not starts and not records and not all(str(entry.id) in path or entry.label in path for path in paths):
        return Said([], paths, "other jobs may share the file, and no record says where this one's part begins")

    def read() -> tuple[list[Error], list[str]]:
        more = [path for path in step_output.files(of_steps, entry) if path not in paths]
        found = {path: errors_in_output.scan(output.lines_of(path, starts, ends)) for path in [*more, *paths]}
        # A task that only followed another comes after it.
        more = sorted(filter(found.get, more), key=lambda path: not errors_in_output.own_errors(found[path]))
        return [error for path in [*more, *reversed(paths)] for error in found[path]], paths + more[:1]

    try:
        errors, read_paths = output.as_user(entry.uid, None, read, READ_SECONDS)
    except Failure as failure:
        return Said([], paths, str(failure))
    return Said(list(map(Error._make, errors)), read_paths)
