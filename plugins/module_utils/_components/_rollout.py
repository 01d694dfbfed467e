"""A node's part of a rolling update: its packages, and the note that it has had this update."""

from __future__ import annotations

import json
import time
from typing import TypedDict

from .._shared.errors import Failure
from .._system import _files
from .._system._host import STATE_DIRECTORY, Host, marked_json
from .._system._packages import manager
from ._nvidia import kernel

NOTE = STATE_DIRECTORY / "rolled.json"
FORMAT = 1
NOTE_SECONDS = 7 * 86400


class Parameters(TypedDict, total=False):
    upgrade: bool
    finished: str  # the name of the update
    forget: bool


def finished() -> str:
    """A note is there only so that an unfinished rollout can go on, and a week later that is another rollout."""
    try:
        recent = time.time() - NOTE.stat().st_mtime < NOTE_SECONDS
        return str(json.loads(_files.read_text(NOTE))["update"]) if recent else ""
    except (OSError, ValueError, KeyError, TypeError):
        return ""


def converge(host: Host, parameters: Parameters) -> None:
    if parameters.get("upgrade"):
        if not host.check_mode and (problem := manager.refresh()):
            raise Failure(f"the package lists cannot be refreshed: {problem}")
        if names := manager.upgradable():
            host.diff("packages", "", "".join(f"{name}\n" for name in names))
            if host.intend(f"upgrade {len(names)} packages"):
                manager.upgrade()
        kernel.upgrade(host)
    if parameters.get("finished"):
        host.file(NOTE, marked_json(FORMAT, update=parameters["finished"], time=time.time()))
    if parameters.get("forget"):
        host.file(NOTE, None)
