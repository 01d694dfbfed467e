"""Our lines in plugstack.conf. The lines of other plugins stay as they are."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from .. import _block


def not_listed(text: str, lines: Iterable[str]) -> list[str]:
    """A plugin that the site lists is not repeated."""
    listed = {PurePosixPath(path).name for path in re.findall(r"(?m)^\s*(?:required|optional)\s+(\S+)", text)}
    return [line for line in lines if PurePosixPath(line.split()[1]).name not in listed]


def with_lines(text: str, lines: Iterable[str]) -> str:
    """They go last, since our plugin must run after pyxis."""
    others = _block.removed(text)
    return _block.with_lines(others, not_listed(others, lines))
