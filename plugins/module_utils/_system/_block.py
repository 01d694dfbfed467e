"""Our block in a file whose other lines are someone else's."""

from __future__ import annotations

import re
from collections.abc import Iterable

BEGIN = "# BEGIN gpuops. Managed by gpuops.slurm; edits in this block are overwritten.\n"
END = "# END gpuops\n"
_BLOCK = re.compile(r"^# BEGIN gpuops\..*\n(?:.*\n)*?# END gpuops.*\n?", re.MULTILINE)


def removed(text: str) -> str:
    return _BLOCK.sub("", text)


def with_lines(text: str, lines: Iterable[str]) -> str:
    """Where the block is, or else at the end. Without lines there is none."""
    body = "".join(f"{line}\n" for line in lines)
    block = body and BEGIN + body + END
    if _BLOCK.search(text):
        return _BLOCK.sub(lambda _: block, text, count=1)
    return text + ("\n" if block and text and not text.endswith("\n") else "") + block
