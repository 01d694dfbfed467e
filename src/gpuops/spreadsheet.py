"""Cells of a CSV file."""

from __future__ import annotations

import re

# What a spreadsheet would take for a number, a date or a truth value.
_CONVERTED = re.compile(
    r"[\d\s.,:/e+-]+|true|false|[\d\s./-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[\d\s./-]*", re.I
)


def cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and (value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))):
        return f"'{value}"
    return round(value, 3) if isinstance(value, float) else value


def name(text: str) -> object:
    """Names such as 007, 1e5 and mar-1 stay as they are."""
    is_converted = _CONVERTED.fullmatch(text) and re.search(r"\d|^true$|^false$", text, re.I)
    return f"'{text}" if is_converted else cell(text)
