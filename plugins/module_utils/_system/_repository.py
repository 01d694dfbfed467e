"""A vendor's package repository, or a mirror of it, trusted through one pinned key."""

from __future__ import annotations

from typing import TypedDict

from .._shared.errors import Failure
from . import _files, _openpgp
from ._host import Host
from ._package_manager import Repository
from ._packages import manager


class Parameters(TypedDict):
    state: str
    vendor: str
    repository: Repository


def converge(host: Host, parameters: Parameters) -> None:
    vendor, repository = parameters["vendor"], parameters["repository"]
    key, source = manager.key_file(name := vendor.lower()), manager.source_file(name)
    # A package manager may refuse to work at all if one repository is listed twice with different keys.
    if parameters["state"] == "absent" or manager.lists_elsewhere(repository["url"], source):
        host.file(source, None)
        host.file(key, None, save_original=False)
        return
    host.packages(manager.key_tools)
    has_key, text = _openpgp.is_current(key, repository["fingerprint"]), manager.source_text(name, repository)
    if has_key and _files.read_text(source) == text:
        return
    if host.check_mode:
        host.changes += [] if has_key else [f"write {key}"]
        host.file(source, text)
        return
    with host.undone_on_failure(key, source):
        if not has_key:
            host.file(key, _fetch_key(vendor, repository), save_original=False)
        host.file(source, text)
        if problem := manager.unreadable_sources() or manager.refresh(source):
            raise Failure(f"{vendor}'s repository cannot be used, and was not added: {problem}")


def _fetch_key(vendor: str, repository: Repository) -> bytes:
    try:
        return _openpgp.fetch(repository["key_url"], repository["fingerprint"])
    except Failure as failure:
        raise Failure(f"{vendor}'s repository: {failure}; see gpuops_{vendor.lower()}_repository_url") from failure
