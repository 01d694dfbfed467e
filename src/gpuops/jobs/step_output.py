"""Finds the files that a job's failed steps named with srun --output or --error. Only accounting knows them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence

from .. import slurm
from .queue import Entry

LATE_SECONDS = 120  # a step may write while it is being ended, and a file server has its own clock
_OPTION = re.compile(r"--(?:output|error)(?:=(?P<long>.*))?|-[oe](?P<short>.*)")
_FIELD = re.compile(r"%\d*([A-Za-z%])")


def patterns(entry: Entry) -> list[str]:
    """For glob. A name without the job's id is left out, since other jobs may have written to that file."""
    rows = slurm.accounted(str(entry.id), "JobIDRaw,State,WorkDir,SubmitLine")
    directory = next((row[2] for row in rows if row[0] == str(entry.id)), "")
    failed = (row for row in rows if row[0].startswith(f"{entry.id}.") and row[1] != "COMPLETED")
    found = (_pattern(name, entry) for row in failed for name in _names(row[3].split()[1:]))
    return list(dict.fromkeys(os.path.join(glob.escape(directory), pattern) for pattern in found if pattern))


def _names(words: Sequence[str]) -> Iterator[str]:
    """Up to the program, which may have an --output of its own."""
    for before, word, after in zip(["=", *words], words, [*words[1:], ""]):
        if option := _OPTION.fullmatch(word):
            yield option["long"] or option["short"] or after
        elif not word.startswith("-") and not re.fullmatch(r"-[^-]|--[^=]+", before):
            return


def _pattern(name: str, entry: Entry) -> str:
    array, _, task = entry.label.partition("_")
    known = {"j": str(entry.id), "J": f"{entry.id}.*", "A": array, "a": task or "*", "%": "%"}
    fields = set(_FIELD.findall(name))
    has_id = re.search(rf"(?<!\d){entry.id}(?!\d)", name) or fields & {"j", "J"}
    if not has_id and not ("A" in fields and ("a" in fields or not task)):
        return ""

    def filled(field: re.Match[str]) -> str:
        return known.get(field[1], "*").zfill(int(field[0][1:-1] or 0) if known.get(field[1], "").isdecimal() else 0)

    return _FIELD.sub(filled, glob.escape(name))


def files(patterns: Sequence[str], entry: Entry) -> list[str]:
    """Those that were last written while the job ran. Call it as the job's user."""
    first, last = (entry.started or 0) - LATE_SECONDS, (entry.ended or float("inf")) + LATE_SECONDS
    found = sorted({path for pattern in patterns for path in glob.glob(pattern)})
    return [path for path in found if os.path.isfile(path) and first <= os.path.getmtime(path) <= last]
