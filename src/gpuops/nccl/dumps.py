"""Finds a job's dump files, and stages them under plain names in a form that DuckDB reads."""

from __future__ import annotations

import codecs
import contextlib
import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import text
from ..errors import BadInput

INSPECTOR, FLIGHT = "inspector", "flight recorder"
MAX_FILES = 100_000
MAX_DEPTH = 16
MAX_LINE = 1 << 20
SNIFF_BYTES = 1 << 16
MAX_REFORMATTED_MB = 256
# As jq or an editor leaves a dump: indented, or as one array.
_REFORMATTED = re.compile(rb"\s*(\[\s*\{|\{\s*\n\s*\")")
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")


class Dumps(NamedTuple):
    paths: list[Path]  # Inspector's
    flights: list[Path]  # Flight Recorder's
    others: Counter[str]  # files that are no dumps, by kind


def find(places: list[Path]) -> Dumps:
    """By content, since people rename and pack these files."""
    dumps = Dumps([], [], Counter())
    for count, path in enumerate(path for place in places for path in files_under(place)):
        if count == MAX_FILES:
            raise BadInput(f"{places[0]} holds more than {MAX_FILES:,} files; name one job's directory")
        kind = _kind(path)
        if kind in (INSPECTOR, FLIGHT):
            (dumps.paths if kind == INSPECTOR else dumps.flights).append(path)
        else:
            dumps.others[kind] += 1
    return dumps


def step_of(folder: str) -> str:
    """The folder if it is that of a job step, as the SPANK plugin names them. People also sort dumps by host."""
    return folder if re.fullmatch(r"(\d+|batch|interactive)(\.r\d+)?", Path(folder).name) else ""


def files_under(place: Path, depth: int = 0) -> Iterator[Path]:
    if not place.is_dir():
        yield place
        return
    if depth > MAX_DEPTH:
        raise BadInput(f"{place} is more than {MAX_DEPTH} directories deep")
    for entry in sorted(place.iterdir()):
        if entry.is_dir() and not entry.is_symlink() and os.access(entry, os.R_OK | os.X_OK):
            yield from files_under(entry, depth + 1)
        else:
            yield entry


def _kind(path: Path) -> str:
    if path.suffix == ".prom":
        return "Prometheus files"
    try:
        start = next(_chunks(path), b"") if path.is_file() else b"?"
    except OSError:
        return "unreadable files"
    if not start.strip():
        return "empty files"
    if b'"\0' in start[:64] and b"\0_\0p\0e\0r\0f" in start:
        raise BadInput(f"{path} is in UTF-16; save it as UTF-8")
    is_pickle = start.startswith(b"\x80")
    if not is_pickle and any(key in start for key in (b'"coll_perf"', b'"p2p_perf"', b'"dump_stats"')):
        return INSPECTOR
    is_data = is_pickle or start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    return FLIGHT if is_data and (b"pg_config" in start or b"collective_seq_id" in start) else "stray files"


def _chunks(path: Path) -> Iterator[bytes]:
    """Unpacked, as far as that is possible."""
    with path.open("rb") as file:
        data = file.read(SNIFF_BYTES)
        unpacker = zlib.decompressobj(wbits=31) if data.startswith(text.GZIP) else None
        while data:
            if not unpacker:
                yield data
                data = file.read(SNIFF_BYTES)
                continue
            try:
                yield unpacker.decompress(data, SNIFF_BYTES)
            except zlib.error:
                return
            data = unpacker.unconsumed_tail or unpacker.unused_data or file.read(SNIFF_BYTES)
            if unpacker.eof:  # gzip files may be joined
                unpacker = zlib.decompressobj(wbits=31)


def stage(paths: list[Path], directory: Path, *, repair: bool = False) -> list[str]:
    """File N becomes N.json. DuckDB would take brackets and stars in a name for a pattern."""
    directory.mkdir()
    staged = []
    for number, path in enumerate(paths):
        with path.open("rb") as file:
            packed = file.read(2) == text.GZIP
        start = next(_chunks(path), b"")
        if _REFORMATTED.match(start.removeprefix(codecs.BOM_UTF8)):
            staged.append(directory / f"{number}.json")
            _one_record_per_line(path, staged[-1])
        elif repair or start.startswith(codecs.BOM_UTF8) or b"\r{" in start:
            staged.append(directory / f"{number}.json")
            _rewrite(path, staged[-1])
        else:
            staged.append(directory / f"{number}.json{'.gz' * packed}")
            staged[-1].symlink_to(path.resolve())
    return [str(path) for path in staged]


def _one_record_per_line(source: Path, target: Path) -> None:
    """Up to where the file is cut short."""
    content, decoder, position = text.read(str(source), MAX_REFORMATTED_MB, is_log=True), json.JSONDecoder(), 0
    with target.open("w", encoding="utf-8") as file, contextlib.suppress(ValueError, RecursionError):
        while gap := _BETWEEN_RECORDS.match(content, position):
            record, position = decoder.raw_decode(content, gap.end())
            print(json.dumps(record), file=file)


def _rewrite(source: Path, target: Path) -> None:
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    pending = ""
    with target.open("w", encoding="utf-8") as file:
        for chunk in _chunks(source):
            complete, newline, pending = (pending + decoder.decode(chunk).replace("\r", "\n")).rpartition("\n")
            file.write(complete + newline)
            pending = pending[:MAX_LINE]
        file.write(pending)
