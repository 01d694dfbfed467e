"""Lets our playbooks name the head without knowing how it is chosen."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils._ansible._action import STORE
from ..plugin_utils._model._inventory import HEAD, Groups
from ..plugin_utils._steps import _heads

DOCUMENTATION = """
name: _head
short_description: Name the head (private)
description: [Only for this collection's own playbooks.]
author: [The gpuops.slurm maintainers (!UNKNOWN)]
options:
  _input: {description: Ansible's variable `groups`., type: dict, required: true}
"""


def head(groups: Groups) -> str:
    """Without a head, this is the name of its empty group, which matches no host."""
    return _heads.acting(STORE, groups) or HEAD


class FilterModule:
    def filters(self) -> dict[str, Callable[[Groups], str]]:
        return {"_head": head}
