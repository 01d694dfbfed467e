"""Loads a dump's pickle as plain data, and can leave out the middle of a long one."""

from __future__ import annotations

import contextlib
import io
import pickle
import re
from itertools import islice
from typing import Any, NoReturn

# An entry's dict ends in a boolean. The next one begins with a list of frames or a number, and a frame with a name.
_BETWEEN_ENTRIES = re.compile(rb"u\}r(?<=[\x88\x89]u\}r)....\((?:h.|j....)[]KMJ]", re.DOTALL)
FIRST_ENTRIES = (20, 100, 500)


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("a dump holds only plain data")


def load(data: bytes) -> Any:
    # A stream that can peek is read four times as fast.
    return _PlainData(io.BufferedReader(io.BytesIO(data), len(data) + 1)).load()


def load_end(data: bytes, last: int) -> Any:
    """As `load`, but only the `last` entries are sure to be there. The rest of a full ring would take most of the time.

    PyTorch spells out a string or a frame once, and then refers to it by number. So the first entries are loaded too,
    and more of them if the last ones refer to something that was left out.
    """
    for first in FIRST_ENTRIES:
        with contextlib.suppress(Exception):  # then the whole is loaded, which says whether it is damaged
            found = load(_without_middle(data, first, last))
            if found["entries"][-1]["record_id"] - found["entries"][-last]["record_id"] == last - 1:
                return found
    return load(data)


def _without_middle(data: bytes, first: int, last: int) -> bytes:
    head = [match.start() for match in islice(_BETWEEN_ENTRIES.finditer(data), first)]
    ample = 2 * last * (head[-1] - head[0]) // first
    tail = [match.start() for match in _BETWEEN_ENTRIES.finditer(data, max(len(data) - ample, head[-1]))]
    return data[: head[-1]] + data[tail[-last] :]
