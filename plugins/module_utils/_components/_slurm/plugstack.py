"""Our lines in plugstack.conf. The lines of other plugins stay as they are."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from ..._system import _block

# It makes pyxis "required": were that optional, a job whose container fails to start would run on the host instead.
# A required plugin that does not load stops all submission, so this file exists only while pyxis fits the host's Slurm.
PYXIS_CONF = Path("/usr/local/lib/gpuops/spank_pyxis.conf")


def not_listed(text: str, lines: Iterable[str]) -> list[str]:
    """A plugin that the site lists is not repeated."""
    listed = {Path(path).stem for path in re.findall(r"(?m)^\s*(?:required|optional)\s+(\S+)", text)}
    return [line for line in lines if Path(line.split()[1]).stem not in listed]


def with_lines(text: str, lines: Iterable[str]) -> str:
    """They go last, since our plugin must run after pyxis."""
    others = _block.removed(text)
    return _block.with_lines(others, not_listed(others, lines))
