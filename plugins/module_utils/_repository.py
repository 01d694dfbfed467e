"""A vendor's apt repository, or a mirror of it, trusted through one pinned key."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _apt, _files, _openpgp, _sources
from ._errors import Failure
from ._host import Host

LISTS = Path("/etc/apt/sources.list.d")


def converge(vendor: str, host: Host, parameters: Mapping[str, Any]) -> None:
    key, source = Path(f"/etc/apt/keyrings/gpuops-{vendor.lower()}.gpg"), LISTS / f"gpuops-{vendor.lower()}.list"
    # apt refuses to work at all if one repository is listed twice with different keys.
    if parameters["state"] == "absent" or _listed_by_site(parameters["url"], source):
        host.file(source, None)
        host.file(key, None, save_original=False)
        return
    pinned = parameters["fingerprint"].replace(" ", "").upper()
    has_key = _fingerprints(_files.read(key) or b"") == [pinned]
    if has_key and _files.read_text(source) == parameters["source"]:
        return
    if host.check_mode:
        host.changes += [] if has_key else [f"write {key}"]
        host.file(source, parameters["source"])
        return
    with host.undone_on_failure(key, source):
        if not has_key:
            host.file(key, _fetch_key(vendor, parameters["key_url"], pinned), save_original=False)
        host.file(source, parameters["source"])
        if problem := _apt.refresh_only(source):
            raise Failure(f"{vendor}'s repository cannot be used, and was not added: {problem}")


def _listed_by_site(url: str, ours: Path) -> bool:
    lists = (path for path in (Path("/etc/apt/sources.list"), *LISTS.glob("*")) if path != ours)
    lines = (
        line for path in lists if path.suffix in (".list", ".sources") for line in _files.read_text(path).splitlines()
    )
    return any(url.rstrip("/") == word.rstrip("/") for line in lines for word in line.partition("#")[0].split())


def _fingerprints(key: bytes) -> list[str]:
    try:
        return _openpgp.fingerprints(key)
    except Failure:
        return []


def _fetch_key(vendor: str, url: str, pinned: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            key = _openpgp.unarmoured(_sources.download(url, Path(scratch, "key")).read_bytes())
        except Failure as failure:
            raise Failure(f"{vendor}'s repository: {failure}; see gpuops_{vendor.lower()}_repository_url") from failure
    if (found := _fingerprints(key)) != [pinned]:
        raise Failure(f"the repository's key has the fingerprint {', '.join(found) or '(none)'}, not {pinned}")
    return key
