"""What a host can tell of its cluster by itself, for a role or a module that is applied without our inventory."""

from __future__ import annotations

import contextlib
import json
import re
import socket
from pathlib import Path
from typing import Any, TypedDict

from .._system import _commands, _files
from . import _job_hooks, _records, _role_settings
from ._monitoring import gate
from ._slurm import foreign, syntax


class Questions(TypedDict):
    host: str
    slurm: foreign.Location | None
    slurm_is_ours: bool
    needs_controller: bool


class Surroundings(TypedDict):
    managed: bool  # site has set up this host's Slurm, or has joined it
    site: foreign.Site | None
    node_name: str | None
    peers: list[str]  # the addresses of the cluster's other hosts
    record: _records.Record | None
    hooks: dict[str, Any]  # the settings that site gave the hooks


def describe(asked: Questions) -> Surroundings:
    slurm = asked["slurm"]
    managed = asked["slurm_is_ours"] or (_commands.JOINED.exists() and not _role_settings.load()["alone"])
    conf = foreign.with_includes(Path(slurm["conf"])) if slurm else ""
    hooks = json.loads(_files.read(_job_hooks.CONFIGURATION / "hooks.json") or "{}") if managed else {}
    return {
        "managed": managed,
        "site": foreign.configuration(slurm, with_ours=managed) if slurm and asked["needs_controller"] else None,
        "node_name": _own_name(conf),
        "peers": re.sub("#.*", "", _files.read_text(gate.ALLOWED)).split() if managed else _peers(conf),
        "record": _records.load([asked["host"]]).get(asked["host"]),
        "hooks": {key: value for key, value in hooks.items() if key not in ("about", "format")},
    }


def _own_name(slurm_conf: str) -> str | None:
    hostname = socket.gethostname().partition(".")[0]
    names = syntax.node_hosts(slurm_conf, "nodehostname")
    return next((name for name, its in names.items() if its.partition(".")[0] == hostname), None)


def _peers(slurm_conf: str) -> list[str]:
    given = syntax.settings(slurm_conf)
    controllers = (value for key in ("slurmctldhost", "controlmachine") for value in given.get(key, []))
    names = {value.rstrip(")").rpartition("(")[2] for value in controllers}
    found = set()
    for name in names.union(syntax.node_hosts(slurm_conf, "nodeaddr", "nodehostname").values()):
        with contextlib.suppress(OSError, UnicodeError):
            found.add(socket.gethostbyname(name))
    return sorted(address for address in found if not address.startswith("127."))
