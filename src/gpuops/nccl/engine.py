"""Imports DuckDB, whose builds kill the process on an x86 processor without AVX2."""

from __future__ import annotations

import importlib
import re
from types import ModuleType

from .. import files, processes
from ..errors import BadInput


def load() -> ModuleType:
    flags = re.search(r"(?m)^flags\s*:(.*)", files.value(processes.PROC / "cpuinfo"))  # ARM has "Features"
    if flags and "avx2" not in flags[1].split():
        raise BadInput(
            "reading dumps needs a processor with AVX2; use another host, "
            "or give this virtual machine the CPU type host or x86-64-v3"
        )
    return importlib.import_module("duckdb")
