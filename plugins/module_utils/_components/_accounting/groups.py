"""Has the head keep accounts' users in line with groups. gpuops.group_members does the work, then and in between."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, TypedDict

from ..._shared.errors import Failure
from ..._system._commands import attempt, complaint
from ..._system._host import Host, marked_json

SETTINGS, SERVICE = Path("/etc/gpuops/account-groups.json"), Path("/opt/gpuops/current/bin/service")
TIMER = "gpuops-group-members.timer"
FORMAT = 1


class Parameters(TypedDict):
    files: list[dict[str, Any]]
    groups: dict[str, list[str]]  # by account
    users: list[dict[str, Any]]  # that are declared


def converge(host: Host, parameters: Parameters) -> None:
    if not parameters["groups"]:
        host.disable(TIMER)
        host.files(parameters["files"], present=False)
        host.file(SETTINGS, None)
        return
    host.file(SETTINGS, marked_json(FORMAT, groups=parameters["groups"], users=parameters["users"]))
    host.files(parameters["files"])
    host.service(TIMER)
    if host.check_mode and host.changes:
        return
    result = attempt(str(SERVICE), "group-members", "--json", *["--dry-run"] * host.check_mode, timeout=1800)
    if result.returncode:
        raise Failure(f"the groups' members were not added to their accounts: {complaint(result)}")
    outcome = json.loads(result.stdout)
    host.changes += outcome["changes"]
    host.warnings += outcome["warnings"]
