"""Vendor software, from a file on the controller, a URL with a checksum, or a repository."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._shared.errors import Failure
from . import _files
from ._downloads import download
from ._files import sha256
from ._host import Host
from ._packages import manager

Source = Mapping[str, Any]


class NotSent(Exception):
    """The host needs files from the Ansible machine, which then sends them and calls the operation again."""


def identity(source: Source) -> str:
    """Changes whenever the content does, and is known without fetching anything."""
    return str(source["sha256"] or f"{source['package']}={source['version']}").lower()


def name(source: Source) -> str:
    """Without the password that a URL may hold."""
    return str(source["package"] or source["file"] or source["url"].partition("?")[0].rpartition("/")[2])


def require_sent(source: Source) -> None:
    if source["file"] and not source["sent"]:
        raise NotSent


def obtain(source: Source, scratch: Path) -> Path:
    if source["package"]:
        return manager.download(source["package"], source["version"], scratch)
    require_sent(source)
    path = Path(source["sent"]) if source["file"] else download(source["url"], scratch / identity(source))
    if sha256(path) != identity(source):
        raise Failure(f"{name(source)} has the SHA-256 {sha256(path)}, not {source['sha256']}; nothing was installed")
    return path


def install_packages(host: Host, sources: list[Source], check: Callable[[Path], None] | None = None) -> list[str]:
    """Install and hold packages, together, after `check` has passed each. Returns the names of the packages."""
    notes = {
        identity(source): host.state_directory / "sources" / quote(identity(source), safe="") for source in sources
    }
    known = dict(_files.read_text(note).split() for note in notes.values() if note.exists())
    if len(known) == len(sources) and manager.installed_versions(known) == known:
        host.hold(known)
        return list(known)
    if host.check_mode:
        host.changes += [f"install {name(source)}" for source in sources]
        return []
    with tempfile.TemporaryDirectory() as scratch:
        packages = {}
        for number, source in enumerate(sources):
            (directory := Path(scratch, str(number))).mkdir()
            packages[identity(source)] = Path(shutil.copy(obtain(source, directory), f"{directory}{manager.suffix}"))
            if check:
                check(packages[identity(source)])
        described = {key: manager.describe(file) for key, file in packages.items()}
        host.changes += [f"install {name(source)}" for source in sources]
        # A package that was rebuilt may have kept its version.
        manager.install([str(file) for file in packages.values()], again=True, replace=True)
    for key, (package, version) in described.items():
        for stale in (path for path in notes[key].parent.glob("*") if _files.read_text(path).startswith(f"{package} ")):
            stale.unlink()
        _files.replace(notes[key], f"{package} {version}\n".encode())
    host.hold(names := [package for package, _ in described.values()])
    return names
