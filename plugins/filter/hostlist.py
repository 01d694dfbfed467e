"""Filters for Slurm's hostlist notation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from ansible.errors import AnsibleFilterError

from ..module_utils._shared.errors import Failure
from ..module_utils._shared.hostlist import compress, expand


def hostlist(names: object) -> str:
    if isinstance(names, (str, bytes, Mapping)) or not isinstance(names, Iterable):
        raise AnsibleFilterError(f"hostlist takes a list of names, not {names!r:.80}")
    try:
        return compress(_text(name, "each name") for name in names)
    except Failure as failure:
        raise AnsibleFilterError(str(failure)) from None


def hostlist_expand(text: object) -> list[str]:
    try:
        return expand(_text(text, "a hostlist"))
    except Failure as failure:
        raise AnsibleFilterError(str(failure)) from None


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise Failure(f"{what} must be text, not {value!r:.80}")
    return value


class FilterModule:
    def filters(self) -> dict[str, Callable[[object], object]]:
        return {"hostlist": hostlist, "hostlist_expand": hostlist_expand}
