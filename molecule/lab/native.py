"""Compiles the stand-ins that have to be shared libraries. Nodes see them in /opt/standins-built."""

from __future__ import annotations

import re

from standins.description import DRIVER_VERSION

from .layout import BUILT, STANDINS
from .podman import checked


def build() -> bool:
    BUILT.mkdir(parents=True, exist_ok=True)
    changed = False
    for source in sorted(STANDINS.glob("native/*.c")):
        library = BUILT / source.stem
        if not library.exists() or library.stat().st_mtime < source.stat().st_mtime:
            # The old standard keeps a new host's glibc from asking for symbols that the nodes lack.
            flags = ("-std=gnu11", "-O1", "-shared", "-fPIC", f'-DVERSION="{DRIVER_VERSION}"')
            needs = (f"-l:{name}" for name in re.findall(r"^/\* needs (\S+) \*/", source.read_text(), re.MULTILINE))
            checked("gcc", *flags, "-o", str(library), str(source), f"-L{BUILT}", "-Wl,--no-as-needed", *needs)
            changed = True
    return changed
