"""Reads the running kernel's log."""

from __future__ import annotations

import os
import re

from . import xids

DEVICE = "/dev/kmsg"
# priority,sequence,time,flags;text. Only the kernel itself can write with a priority below 8.
_RECORD = re.compile(rb"^[0-7],(\d+),[^;\n]*;((?:NVRM|nvidia-nvswitch).*)", re.MULTILINE)


def events_after(sequence: int) -> list[tuple[int, xids.Event]]:
    chunks = []
    with open(os.open(DEVICE, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as log:
        while True:
            try:
                chunk = log.read(1 << 14)
            except BrokenPipeError:  # the ring overtook us; the next read goes on from its oldest record
                continue
            if not chunk:
                break
            chunks.append(chunk)
    records = ((int(number), text) for number, text in _RECORD.findall(b"".join(chunks)) if int(number) > sequence)
    # The kernel escapes the line breaks inside a record.
    parsed = ((number, xids.parse(text.decode(errors="replace").partition(r"\x0a")[0])) for number, text in records)
    return [(number, event) for number, event in parsed if event]
