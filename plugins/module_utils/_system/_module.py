"""Connects an operation to Ansible. The rest of module_utils uses Ansible only to download."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._shared.errors import Failure
from . import _lock
from ._host import Host


def converge(
    module: AnsibleModule, host: Host, operation: Callable[[], Mapping[str, Any]], *, exclusive: bool = True
) -> None:
    """Run an operation and report its changes. One that only reads, waits or talks to Slurm need not be exclusive."""

    def report() -> dict[str, Any]:
        for warning in host.warnings:
            module.warn(warning)
        diff = {"diff": host.diffs} if module._diff else {}
        return {"changed": bool(host.changes), "changes": host.changes, **diff}

    try:
        with contextlib.nullcontext() if host.check_mode else _lock.turn(exclusive=exclusive):
            result = operation()
    except (Failure, OSError) as failure:
        module.fail_json(msg=str(failure), **report())
    module.exit_json(**report(), **result)
