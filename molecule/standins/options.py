"""Command lines of the stand-ins. Like the originals, they refuse what they do not know."""

from __future__ import annotations

import getopt
import sys


def parse(arguments: list[str], short: str, long: list[str] | None = None, *, status: int) -> dict[str, str]:
    """By name, without dashes."""
    try:
        found, rest = getopt.gnu_getopt(arguments, short, long or [])
    except getopt.GetoptError as error:
        rest = [error.opt]
    if rest:
        print(f"Error: invalid argument: {rest[0]}")
        sys.exit(status)
    return {name.lstrip("-"): value for name, value in found}
