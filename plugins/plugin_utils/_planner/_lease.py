"""Takes the lease that keeps two runs apart. module_utils/_system/_lock.py is the head's half."""

from __future__ import annotations

import getpass
import multiprocessing
import os
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...module_utils._components._facts import KeptOnHead
from ...module_utils._shared.errors import Failure
from ...module_utils._system._files import read_text
from .._model._settings import Settings


def _machine() -> str:
    """Containers can share a host name, and not their processes."""
    namespace = os.readlink("/proc/self/ns/pid") if os.path.islink("/proc/self/ns/pid") else ""
    return f"{socket.gethostname()}/{read_text(Path('/proc/sys/kernel/random/boot_id')).strip()}/{namespace}"


def _has_ended(holder: str) -> bool:
    machine, _, pid = holder.rpartition(":")
    if machine != _machine():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return read_text(Path(f"/proc/{pid}/stat")).rpartition(") ")[2].startswith("Z")


def taken(settings: Settings, ask: Callable[[dict[str, Any]], KeptOnHead]) -> KeptOnHead:
    """`ask` sends a request to the head. Returns its answer, once the lease in that is ours."""
    # An action runs in a child of ansible-playbook, which may outlive it.
    playbook = (multiprocessing.parent_process() or multiprocessing.current_process()).pid
    request = {
        "id": f"{_machine()}:{playbook}",
        "who": f"{os.environ.get('SUDO_USER') or _user()} on {socket.gethostname()}, process {playbook}",
        "seconds": settings.lock_seconds,
        "replaces": None,
    }
    answer = ask(request)
    if (holder := answer["lease"]["id"]) != request["id"] and (settings.lock_break or _has_ended(holder)):
        answer = ask({**request, "replaces": holder})
    if (lease := answer["lease"])["id"] != request["id"]:
        raise Failure(
            f"Nothing was changed, because another run is at work: {lease['who']}. If that has died, its lock lapses "
            f"in {lease['seconds_left']} s; -e gpuops_lock_break=true takes over now."
        )
    return answer


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"
