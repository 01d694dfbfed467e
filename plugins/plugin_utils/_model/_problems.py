"""Collects what is wrong, so that one run reports all of it."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from ...module_utils._shared import hostlist
from ...module_utils._shared.errors import Failure

MAX_SHOWN = 30


class Problems:
    def __init__(self) -> None:
        self._hosts_by_message: dict[str, list[str]] = {}

    def add(self, message: str, *hosts: str) -> None:
        self._hosts_by_message.setdefault(message, []).extend(hosts)

    @contextlib.contextmanager
    def of(self, *hosts: str) -> Iterator[None]:
        """Note a Failure and carry on."""
        try:
            yield
        except Failure as failure:
            self.add(str(failure), *hosts)

    def lines(self) -> list[str]:
        """A line per problem, however many hosts share it."""
        return [f"{names(hosts)}: {text}" if hosts else text for text, hosts in self._hosts_by_message.items()]

    def refuse(self) -> None:
        lines = self.lines()
        if len(lines) > MAX_SHOWN:
            lines[MAX_SHOWN:] = [f"and {len(lines) - MAX_SHOWN} more"]
        if lines:
            raise Failure("\n".join(["Nothing was changed, because:", *(f"- {line}" for line in lines)]))


def names(hosts: list[str]) -> str:
    odd = [host for host in hosts if re.search(r"[\s,\[\]]", host)]
    return ",".join(filter(None, [hostlist.summary(set(hosts) - set(odd)), *odd]))
