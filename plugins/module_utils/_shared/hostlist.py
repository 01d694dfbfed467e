"""Slurm's hostlist notation: gpu[01-03,07]."""

from __future__ import annotations

import functools
import itertools
import math
import re
from collections.abc import Iterable, Iterator

from .errors import Failure

MAX_RANGE = 65536  # Slurm's own limit
MAX_NAMES = 1_000_000
MAX_DIGITS = 18  # fits the 64 bits in which Slurm keeps a number

_ITEM = re.compile(r"(?:[^\s,\[\]]|\[[^\[\]]*\])+")
_RANGE = re.compile(rf"([0-9]{{1,{MAX_DIGITS}}})(?:-([0-9]{{1,{MAX_DIGITS}}}))?")


def _split(name: str) -> tuple[str, str]:
    prefix = name.rstrip("0123456789")
    return prefix, name[len(prefix) :]


@functools.cache
def natural_order(name: str) -> list[tuple[str, int, str]]:
    """A sort key that puts gpu9 before gpu10."""
    return [(text, len(digits), digits) for text, digits in re.findall(r"([^0-9]*)([0-9]*)", name)]


def compress(names: Iterable[str]) -> str:
    """Keeps the order of the names. Only trailing numbers are folded, which every Slurm release reads."""
    items = []
    for (prefix, foldable), group in itertools.groupby(map(_checked_split, names), key=_foldable_prefix):
        numbers = [number for _, number in group]
        if foldable and len(numbers) > 1:
            items.append(f"{prefix}[{','.join(_ranges(numbers))}]")
        else:
            items += [prefix + number for number in numbers]
    return ",".join(items)


def _checked_split(name: str) -> tuple[str, str]:
    if not name or re.search(r"[\s,\[\]]", name):
        raise Failure(f"{name!r} cannot be part of a hostlist: a name is not empty and has no space, comma or bracket")
    return _split(name)


def _foldable_prefix(name: tuple[str, str]) -> tuple[str, bool]:
    return name[0], 0 < len(name[1]) <= MAX_DIGITS


def _ranges(numbers: list[str]) -> Iterator[str]:
    first = last = numbers[0]
    for number in [*numbers[1:], ""]:
        # Slurm pads a whole range to the length of its low bound.
        follows = number == str(int(last) + 1).zfill(len(first)) and int(last) - int(first) + 1 < MAX_RANGE
        if not follows:
            yield first if first == last else f"{first}-{last}"
            first = number
        last = number


def expand(hostlist: str) -> list[str]:
    if re.search(r"[\[\]]", _ITEM.sub("", hostlist)):
        raise Failure(f"the brackets in the hostlist {hostlist[:200]!r} do not pair up")
    names: list[str] = []
    for item in _ITEM.findall(hostlist):
        # Text and bracket contents alternate.
        parts = re.split(r"\[|\]", item)
        spans = [_spans(inside) for inside in parts[1::2]]
        if len(names) + math.prod(sum(len(span) for span, _ in bracket) for bracket in spans) > MAX_NAMES:
            raise Failure(f"the hostlist {hostlist[:200]!r} has more than {MAX_NAMES} names")
        choices = [[str(number).zfill(width) for span, width in bracket for number in span] for bracket in spans]
        for numbers in itertools.product(*choices):
            names.append("".join(text + number for text, number in zip(parts[::2], (*numbers, ""))))
    return names


def _spans(inside: str) -> list[tuple[range, int]]:
    spans = []
    for text in inside.split(","):
        match = _RANGE.fullmatch(text)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not match or not 0 < len(span) <= MAX_RANGE:
            raise Failure(f"[{text[:200]}] is not a number or a rising range of at most {MAX_RANGE} numbers")
        spans.append((span, len(match[1])))
    return spans


def summary(names: Iterable[str]) -> str:
    """Sorted and compressed, for messages and configuration files."""
    return compress(sorted(names, key=natural_order))
