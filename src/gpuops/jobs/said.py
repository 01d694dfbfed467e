"""The errors in one run's part of a job's output. Only the job's owner and root get them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import errors_in_output, output
from ..errors import Failure
from ..errors_in_output import Error
from .nodes import Record
from .queue import Entry

READ_SECONDS = 60
NOT_YOURS = "only the job's owner and root may read it"


class Said(NamedTuple):
    errors: list[Error]
    paths: list[str]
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
    if not (paths := [path for path in paths if path != os.devnull]):
        return Said([], [], "it went to no file")
    if not starts and not records and not all(str(entry.id) in path or entry.label in path for path in paths):
        return Said([], paths, "other jobs may share the file, and no record says where this one's part begins")

    def read() -> list[Error]:
        return [
            error for path in reversed(paths) for error in errors_in_output.scan(output.lines_of(path, starts, ends))
        ]

    try:
        return Said(list(map(Error._make, output.as_user(entry.uid, None, read, READ_SECONDS))), paths)
    except Failure as failure:
        return Said([], paths, str(failure))
