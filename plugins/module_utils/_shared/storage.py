"""Reads kernel values, and replaces files so that a crash leaves either the old content or the new."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


def value(path: Path) -> str:
    """A sysfs or procfs value; "" if it cannot be read."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


@contextlib.contextmanager
def replacing(path: Path, mode: int, *, durable: bool, suffix: str = "") -> Iterator[BinaryIO]:
    """Whatever has that name now, a symlink or a pipe too, is replaced and never opened.

    By default several processes may write at once. With a fixed `suffix` only one may, and it clears away the staged
    file of one that was killed.
    """
    staged = path.with_name(f".{path.name}.{suffix or os.urandom(4).hex()}")
    staged.unlink(missing_ok=True)
    try:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
