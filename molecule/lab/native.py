"""Compiles the stand-ins that have to be shared libraries. Nodes see them in /opt/standins-built."""

from __future__ import annotations

import re
from pathlib import Path

from .layout import BUILT, STANDINS
from .podman import checked

# A SPANK plugin is built once for each Slurm release of the lab.
SLURM_VERSIONS = {"22.05": 0x160508, "24.11": 0x180B05, "26.05": 0x1A0505}


def build() -> bool:
    BUILT.mkdir(parents=True, exist_ok=True)
    built = []
    for source in sorted(STANDINS.glob("native/*.c")):
        if source.stem.startswith("spank_"):
            for release, number in SLURM_VERSIONS.items():
                built.append(_compile(source, BUILT / f"{source.stem}-{release}.so", f"-DSLURM_VERSION={number}"))
        else:
            needs = re.findall(r"^/\* needs (\S+) \*/", source.read_text(), re.MULTILINE)
            built.append(_compile(source, BUILT / source.stem, *(f"-l:{name}" for name in needs)))
    return any(built)


def _compile(source: Path, library: Path, *options: str) -> bool:
    if library.exists() and library.stat().st_mtime > source.stat().st_mtime:
        return False
    # The old standard keeps a new host's glibc from asking for symbols that the nodes lack.
    flags = ("-std=gnu11", "-O1", "-shared", "-fPIC", f"-L{BUILT}", "-Wl,--no-as-needed")
    checked("gcc", *flags, "-o", str(library), str(source), *options)
    return True
