"""NVIDIA's apt repository, or a mirror of it, trusted through one pinned key."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import _apt, _files, _openpgp, _sources
from .._errors import Failure
from .._host import Host

KEY = Path("/etc/apt/keyrings/gpuops-nvidia.gpg")
SOURCE = Path("/etc/apt/sources.list.d/gpuops-nvidia.list")


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    # apt refuses to work at all if one repository is listed twice with different keys.
    if parameters["state"] == "absent" or _listed_by_site(parameters["url"]):
        host.file(SOURCE, None)
        host.file(KEY, None, save_original=False)
        return
    pinned = parameters["fingerprint"].replace(" ", "").upper()
    has_key = _fingerprints(_files.read(KEY) or b"") == [pinned]
    if has_key and _files.read_text(SOURCE) == parameters["source"]:
        return
    if host.check_mode:
        host.changes += [] if has_key else [f"write {KEY}"]
        host.file(SOURCE, parameters["source"])
        return
    with host.undone_on_failure(KEY, SOURCE):
        if not has_key:
            host.file(KEY, _fetch_key(parameters["key_url"], pinned), save_original=False)
        host.file(SOURCE, parameters["source"])
        if problem := _apt.refresh_only(SOURCE):
            raise Failure(f"NVIDIA's repository cannot be used, and was not added: {problem}")


def _listed_by_site(url: str) -> bool:
    lists = (path for path in (Path("/etc/apt/sources.list"), *SOURCE.parent.glob("*")) if path != SOURCE)
    lines = (
        line for path in lists if path.suffix in (".list", ".sources") for line in _files.read_text(path).splitlines()
    )
    return any(url.rstrip("/") == word.rstrip("/") for line in lines for word in line.partition("#")[0].split())


def _fingerprints(key: bytes) -> list[str]:
    try:
        return _openpgp.fingerprints(key)
    except Failure:
        return []


def _fetch_key(url: str, pinned: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            key = _openpgp.unarmoured(_sources.download(url, Path(scratch, "key")).read_bytes())
        except Failure as failure:
            raise Failure(f"NVIDIA's repository: {failure}; see gpuops_nvidia_repository_url") from failure
    if (found := _fingerprints(key)) != [pinned]:
        raise Failure(f"the repository's key has the fingerprint {', '.join(found) or '(none)'}, not {pinned}")
    return key
