"""Reads the running kernel's log."""

from __future__ import annotations

import os
import re
from typing import BinaryIO

from .xids import Event

DEVICE = "/dev/kmsg"
# priority,sequence,time,flags;text. Only the kernel itself can write with a priority below 8.
_RECORD = re.compile(rb"^[0-7],(\d+),[^;\n]*;(.*)", re.MULTILINE)


def opened() -> BinaryIO:
    return open(os.open(DEVICE, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0)


def events_after(sequence: int) -> tuple[int, list[Event]]:
    with opened() as log:
        return read_on(log, sequence)


def read_on(log: BinaryIO, sequence: int) -> tuple[int, list[Event]]:
    """The events after that record, with the sequence number of the last record."""
    chunks = []
    while True:
        try:
            chunk = log.read(1 << 14)
        except BrokenPipeError:  # the ring overtook us; the next read goes on from its oldest record
            continue
        if not chunk:
            break
        chunks.append(chunk)
    records = [(int(number), text) for number, text in _RECORD.findall(b"".join(chunks)) if int(number) > sequence]
    if not records:
        return sequence, []
    from . import kernel_rules  # not above, since the usual prolog finds nothing new

    return records[-1][0], list(kernel_rules.events(text.decode(errors="replace") for _, text in records))
