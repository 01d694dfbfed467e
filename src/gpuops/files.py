"""Small files that must survive a crash, a full disk and concurrent readers."""

from __future__ import annotations

import contextlib
import json
import time
from pathlib import Path
from typing import Any

from .errors import Failure
from .shared.storage import replacing
from .shared.storage import value as value

DAY = 86400


class Damaged(Failure):
    """A file of ours is there and cannot be used. That never counts as "healthy" or "nothing to do"."""


def load(path: Path) -> dict[str, Any]:
    """One of our own JSON files; empty only if there is none."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise Damaged(f"{path} cannot be read ({error.strerror})") from error
    except ValueError as error:
        raise Damaged(f"{path} is cut short or damaged") from error
    if not isinstance(content, dict):
        raise Damaged(f"{path} holds no JSON object")
    return content


def load_or_empty(path: Path) -> dict[str, Any]:
    """Only for a file whose absence is safe: a cache, or one without which the caller assumes the worst."""
    try:
        return load(path)
    except Damaged:
        return {}


def replace(path: Path, text: str, mode: int = 0o644, *, durable: bool = False) -> None:
    with replacing(path, mode, durable=durable) as file:
        file.write(text.encode())


def save(path: Path, content: Any, mode: int = 0o644, *, durable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    replace(path, json.dumps(content) + "\n", mode, durable=durable)


def prune(directory: Path, days: int, megabytes: int) -> None:
    """Keep the newest files that are young enough and fit."""
    found = []
    for path in directory.glob("*"):
        with contextlib.suppress(FileNotFoundError):
            status = path.lstat()
            found.append((status.st_mtime, max(status.st_size, status.st_blocks * 512), path))
    total = 0
    for modified, size, path in sorted(found, reverse=True):
        total += size
        if total > megabytes << 20 or modified < time.time() - days * DAY:
            path.unlink(missing_ok=True)
