"""Slurm only warns about an option whose plugin is missing, so without pyxis a container job would run on the host."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from .. import files
from ..findings import FAIL, Finding
from ..settings import Settings

# On a configless node, on the head, and in a cluster that we only joined.
PLUGSTACKS = tuple(Path(directory, "plugstack.conf") for directory in ("/run/slurm/conf", "/etc/slurm", "/etc/gpuops"))
CONF = Path("/usr/local/lib/gpuops/spank_pyxis.conf")


def missing(_: Settings) -> Iterator[Finding]:
    if any(f"include {CONF.with_suffix('')}." in files.value(path) for path in PLUGSTACKS):
        library = re.search(r"(?m)^required (\S+)", files.value(CONF))
        if not library or not Path(library[1]).exists():
            yield Finding(FAIL, "pyxis is missing, so container jobs would run on the host; run site on this node")
