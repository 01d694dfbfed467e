"""munge, with which Slurm's daemons and commands prove who they are."""

from __future__ import annotations

import base64
import os
from pathlib import Path
from typing import TypedDict

from .._shared.errors import Failure
from .._system import _files
from .._system._commands import attempt, complaint
from .._system._host import Host
from . import _backup

KEY = Path("/etc/munge/munge.key")
KEY_BYTES = 1024
UNIT = "munge.service"
# The longest that munged allows, because installing on many hosts can outlast the usual five minutes.
CREDENTIAL_SECONDS = 3600
EXPIRED, REWOUND, REPLAYED = 15, 16, 17  # unmunge's exit status


class Parameters(TypedDict):
    packages: list[str]
    key: str | None  # in base64. Without it, the host keeps its key or gets a new one
    credential: str | None  # made on the head, to prove that the keys agree


def converge(host: Host, parameters: Parameters) -> None:
    # Read before the package is installed, since that makes a key of its own.
    own = _files.read(_backup.PENDING / _backup.MUNGE_KEY) or _files.read(KEY)
    key = base64.b64decode(parameters["key"]) if parameters["key"] else own or os.urandom(KEY_BYTES)
    had_key = KEY.exists()
    host.packages(parameters["packages"])
    host.file(KEY, key, mode=0o600, owner="munge", restarts=UNIT, secret=True, save_original=had_key)
    host.service(UNIT, _not_answering)
    if parameters["credential"] and not (host.check_mode and host.changes):
        _prove(host, parameters["credential"])


def _not_answering() -> str:
    result = attempt("munge", "--no-input")
    return complaint(result) if result.returncode else ""


def _prove(host: Host, credential: str) -> None:
    status = attempt("unmunge", "--no-output", stdin=credential).returncode
    if status in (EXPIRED, REWOUND):
        raise Failure("munge refuses the head's credentials because the two clocks differ; synchronise them")
    if status in (0, REPLAYED):
        return
    # The file is right, so munged may still hold an earlier key.
    host.owe_restart(UNIT)
    host.service(UNIT, _not_answering)
    if not host.check_mode:
        result = attempt("unmunge", "--no-output", stdin=credential)
        if result.returncode:
            raise Failure(f"this host cannot decode the head's munge credentials: {complaint(result)}")


def share(_: None) -> dict[str, str | None]:
    """The key, and a credential made with it. In check mode a bare head has neither."""
    key = _files.read(KEY)
    made = attempt("munge", "--no-input", f"--ttl={CREDENTIAL_SECONDS}")
    return {
        "key": base64.b64encode(key).decode() if key else None,
        "credential": made.stdout if made.returncode == 0 else None,
    }
