"""Plain output. Every line is made printable, since names come from logs and users."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .text import printable


def lines(texts: Iterable[str]) -> None:
    for text in texts:
        print(printable(text))


def section(title: str, texts: Sequence[str]) -> None:
    if texts:
        print()
        lines([title, *(f"  {text}" for text in texts)])


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
