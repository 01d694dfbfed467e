"""Our block in plugstack.conf. The lines of other plugins stay as they are."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

BEGIN = "# BEGIN gpuops. Managed by gpuops.slurm; edits in this block are overwritten.\n"
END = "# END gpuops\n"
_BLOCK = re.compile(r"^# BEGIN gpuops\..*\n(?:.*\n)*?# END gpuops.*\n?", re.MULTILINE)


def with_lines(text: str, lines: Iterable[str]) -> str:
    """The block goes last, since our plugin must run after pyxis. A plugin that the site lists is not repeated."""
    others = _BLOCK.sub("", text)
    listed = {PurePosixPath(path).name for path in re.findall(r"^\s*(?:required|optional)\s+(\S+)", others, re.M)}
    ours = [f"{line}\n" for line in lines if PurePosixPath(line.split()[1]).name not in listed]
    if not ours:
        return others
    return "".join([others, "\n" if others and not others.endswith("\n") else "", BEGIN, *ours, END])
