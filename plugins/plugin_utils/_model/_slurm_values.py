"""One line's or one file's worth of Slurm settings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._shared.errors import Failure

TIME_LIMITS = ("maxtime", "defaulttime")
KEY = re.compile("[A-Za-z][A-Za-z0-9_]*")
NUMBER = re.compile("[0-9]{1,15}")
UNREADABLE = re.compile(r'["\\\x00-\x1f]')


class Values:
    """Like Slurm, ignores the case of keys. Remembers how each was first spelt, and their order."""

    def __init__(self, initial: Mapping[str, Any] | None = None, where: str = "") -> None:
        self._entries: dict[str, tuple[str, str]] = {}
        self.update(initial or {}, where)

    def update(self, values: Mapping[str, Any], where: str = "") -> None:
        """A value of None takes the key out."""
        seen = set()
        for key, value in values.items():
            if not KEY.fullmatch(key):
                raise Failure(f"{where} has the key {key!r:.80}, which is no Slurm setting")
            if key.lower() in seen:
                raise Failure(f"{where} has {key} twice, in different case")
            seen.add(key.lower())
            if value is None or value in ("", []):
                self._entries.pop(key.lower(), None)
            else:
                spelling = self._entries.get(key.lower(), (key,))[0]
                self._entries[key.lower()] = spelling, as_text(key, value, where)

    def unite(self, key: str, items: list[Any]) -> None:
        """Add to a comma-separated list. An option that is already there keeps its value."""
        present = self.items_of(key)
        names = {item.partition("=")[0].lower() for item in present}
        self.update({key: present + [item for item in items if str(item).partition("=")[0].lower() not in names]})

    def get(self, key: str) -> str | None:
        return self._entries.get(key.lower(), (None, None))[1]

    def items_of(self, key: str) -> list[str]:
        return [item.strip() for item in (self.get(key) or "").split(",") if item.strip()]

    def number(self, key: str, default: int = 0) -> int:
        value = self.get(key)
        if value is not None and not NUMBER.fullmatch(value):
            raise Failure(f"{key} must be a whole number, not {value!r:.80}")
        return default if value is None else int(value)

    def __contains__(self, key: str) -> bool:
        return key.lower() in self._entries

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self._entries.values())

    def pairs(self) -> list[str]:
        return [f"{key}={_quoted(value)}" for key, value in self._entries.values()]


def as_text(key: str, value: Any, where: str) -> str:
    if isinstance(value, list) and not any(isinstance(item, (list, Mapping)) or item is None for item in value):
        return ",".join(as_text(key, item, where) for item in value)
    if isinstance(value, (list, Mapping)):
        raise Failure(f"{key} in {where} must be text, a number, true, false or a list of those")
    if isinstance(value, bool) or str(value).lower() in ("true", "false"):
        return "yes" if str(value).lower() == "true" else "no"
    if key.lower() in TIME_LIMITS and isinstance(value, int) and value >= 60:
        raise Failure(
            f"{key} in {where} is the number {value}. YAML makes 43200 of an unquoted 12:00:00, which Slurm would read "
            'as minutes; put the value in quotes: "12:00:00", or "720" for minutes'
        )
    if UNREADABLE.search(str(value)):
        raise Failure(f"{key} in {where} holds a line break, a backslash or a double quote, which Slurm cannot read")
    return str(value)


def _quoted(value: str) -> str:
    value = value.replace("#", r"\#")
    return f'"{value}"' if " " in value else value
