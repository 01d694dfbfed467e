"""What a host knows of the jobs that came after a backup. It takes no controller."""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
from pathlib import Path
from typing import Any

from ..._system import _files
from ..._system._host import STATE_DIRECTORY

MAX_DUMP_IDS = 1000


def survey(_: None) -> dict[str, Any]:
    dump_root = _setting("nccl.json", "dump_root")
    return {
        "node": _setting("hooks.json", "node_name") or socket.gethostname().partition(".")[0],
        "running": _running(),
        "highest_record": max(_ids_in(STATE_DIRECTORY / "jobs"), default=0),
        "dumps": _ids_in(Path(dump_root))[-MAX_DUMP_IDS:] if dump_root else [],
    }


def _setting(file: str, key: str) -> str | None:
    with contextlib.suppress(ValueError, KeyError, TypeError):
        return json.loads(_files.read_text(Path("/etc/gpuops", file)))[key] or None
    return None


def _ids_in(directory: Path) -> list[int]:
    return sorted({int(match[0]) for path in directory.glob("*") if (match := re.match(r"[0-9]{1,10}", path.name))})


def _running() -> list[int] | None:
    """By the titles of Slurm's step daemons. None if one of them cannot be understood."""
    jobs = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            title = _files.read_text(process / "cmdline")
            if title.startswith("slurmstepd: ") and "/slurmstepd" in os.readlink(process / "exe"):
                if not (job := re.match(r"slurmstepd: \[(\d+)[.\]]", title)):
                    return None
                jobs.add(int(job[1]))
    return sorted(jobs)
