"""As much of a 64-bit shared library as it takes to check it without loading it."""

from __future__ import annotations

import struct
from typing import NamedTuple

from .._shared.errors import Failure

MACHINES = {62: "x86_64", 183: "aarch64"}
DYNAMIC, DYNAMIC_SYMBOLS, NEEDED = 6, 11, 1


class Library(NamedTuple):
    architecture: str
    needs: list[str]
    data: dict[str, bytes]  # the symbols that it defines, each with its first bytes


def read(data: bytes, name: str) -> Library:
    if not data.startswith(b"\x7fELF\x02\x01"):
        raise Failure(f"{name} is no 64-bit shared library")
    try:
        return _parse(data)
    except (struct.error, IndexError, ValueError) as error:
        raise Failure(f"{name} is cut short or damaged") from error


def _parse(data: bytes) -> Library:
    machine, table, entry_size, count = struct.unpack_from("<18xH20xQ10xHH", data)
    # Each is its type, address, offset, size, and the section that holds its names.
    sections = [struct.unpack_from("<4xI8xQQQI", data, table + number * entry_size) for number in range(count)]
    library = Library(MACHINES.get(machine, f"machine {machine}"), [], {})

    def text(link: int, position: int) -> str:
        start = sections[link][2] + position
        return data[start : data.index(b"\0", start)].decode(errors="replace")

    for kind, _, offset, size, link in sections:
        content = data[offset : offset + size]
        if kind == DYNAMIC:
            library.needs.extend(text(link, at) for tag, at in struct.iter_unpack("<qQ", content) if tag == NEEDED)
        if kind == DYNAMIC_SYMBOLS:
            for at, home, address, length in struct.iter_unpack("<I2xHQQ", content):
                if 0 < home < count:
                    start = sections[home][2] + address - sections[home][1]
                    library.data[text(link, at)] = data[start : start + min(length, 8)]
    return library
