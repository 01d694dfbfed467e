"""The settings with which a site's own playbook has applied our roles to this host.

One role may set up another that it needs, or write a file that they share. It must not undo the other's settings then.
"""

from __future__ import annotations

import json
from typing import Any, TypedDict

from .._shared.errors import Failure
from .._system import _files
from .._system._host import STATE_DIRECTORY, Host, marked_json

FILE = STATE_DIRECTORY / "role-settings.json"
FORMAT = 1


class Stored(TypedDict):
    alone: bool  # whether the host is outside the clusters that site manages
    components: list[str]  # that are set up, if it is
    roles: dict[str, dict[str, Any]]


def load() -> Stored:
    try:
        found = json.loads(_files.read(FILE) or '{"format": 1, "alone": false, "components": [], "roles": {}}')
        if found["format"] > FORMAT:
            raise Failure(f"{FILE} was written by a later gpuops.slurm; upgrade the collection")
        return {"alone": found["alone"], "components": found["components"], "roles": found["roles"]}
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f"{FILE} is damaged; remove it, and apply all of this host's roles again") from error


class Change(TypedDict):
    entry: str  # a role, or the name under which the head keeps what that role set for the whole cluster
    settings: dict[str, Any]
    owned: list[str]  # the role's own settings, which no other entry may hold from now on
    components: list[str] | None  # None on a host that site manages, or that is in our inventory groups


def changed(stored: Stored, change: Change) -> Stored:
    kept = {
        entry: {name: value for name, value in settings.items() if name not in change["owned"]}
        for entry, settings in stored["roles"].items()
    }
    roles = {entry: settings for entry, settings in {**kept, change["entry"]: change["settings"]}.items() if settings}
    return {"alone": change["components"] is not None, "components": change["components"] or [], "roles": roles}


def save(host: Host, stored: Stored | None) -> None:
    text = marked_json(FORMAT, **stored) if stored and (stored["components"] or stored["roles"]) else None
    host.file(FILE, text, mode=0o600)  # a URL may hold a password
