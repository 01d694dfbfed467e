"""On a file server: makes the home directories that root on its clients may not make at a first login."""

from __future__ import annotations

import argparse
import contextlib
import pwd
import sys
from collections.abc import Sequence
from pathlib import Path

from . import programs
from .group_members import members_of

SECONDS = 60


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="service homes")
    parser.add_argument("--group", action="append", default=[])
    parser.add_argument("--under", action="append", default=[], type=Path)
    options = parser.parse_args(arguments)
    status = 0
    for name in {name for group in options.group for name in members_of(group)}:
        with contextlib.suppress(KeyError):
            home = Path(pwd.getpwnam(name).pw_dir).resolve()
            if any(home.is_relative_to(share.resolve()) for share in options.under) and not home.exists():
                result = programs.attempt("mkhomedir_helper", name, "0077", seconds=SECONDS)
                print(f"{home}: {result.complaint}" if result.status else f"made {home}", file=sys.stderr)
                status |= bool(result.status)
    return status
