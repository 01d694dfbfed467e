"""Text that comes from users, jobs and logs."""

from __future__ import annotations

import codecs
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


def decode(data: bytes) -> str:
    """Takes the encodings and line ends that editors and shells produce."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif len(data) > 3 and bool(data[0] or data[2]) != bool(data[1] or data[3]):
        text = data.decode("utf-16-le" if data[0] else "utf-16-be", "replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read(path: str, limit_mb: int) -> str:
    """A file's text, unpacked if need be. "-" is standard input."""
    limit = limit_mb << 20
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    if data.startswith(GZIP) and len(data) <= limit:
        data = _unpack(data, limit + 1, path)
    if len(data) > limit:
        raise BadInput(f"{path} is larger than the limit of {limit_mb} MB")
    return decode(data)


def _unpack(data: bytes, size: int, path: str) -> bytes:
    import gzip
    import io
    import zlib

    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is a damaged gzip file: {error}") from error
