"""Text that comes from users, jobs and logs."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable

from .errors import BadInput

GZIP = b"\x1f\x8b"
MAX_NAMED = 8


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:MAX_NAMED]) + (f" and {len(listed) - MAX_NAMED} more" if len(listed) > MAX_NAMED else "")


def read(path: str, limit_mb: int, *, is_log: bool = False) -> str:
    """A file's text, unpacked if need be. "-" is standard input. Only a log may hold bytes that are not UTF-8."""
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            data = unpacked(file.read((limit_mb << 20) + 1), limit_mb, path)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace" if is_log else "strict").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: this is not UTF-8; save the file as UTF-8") from error


def unpacked(data: bytes, limit_mb: int, name: str) -> bytes:
    """The limit holds before and after gzip."""
    limit = limit_mb << 20
    if data.startswith(GZIP) and len(data) <= limit:
        import gzip
        import zlib

        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise BadInput(f"{name} is a damaged gzip file: {error}") from error
    if len(data) > limit:
        raise BadInput(f"{name} is larger than the limit of {limit_mb} MB")
    return data
