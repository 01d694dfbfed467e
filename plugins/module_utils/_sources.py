"""Vendor software, from a file on the controller, a URL with a checksum, or an apt repository."""

from __future__ import annotations

import hashlib
import http.client
import shutil
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _apt
from ._errors import Failure, NotSent

Source = Mapping[str, Any]
DOWNLOAD_SECONDS = 60  # of silence


def identity(source: Source) -> str:
    """Changes whenever the content does, and is known without fetching anything."""
    return str(source["sha256"] or f"{source['package']}={source['version']}").lower()


def name(source: Source) -> str:
    """Without the password that a URL may hold."""
    return str(source["package"] or source["file"] or source["url"].partition("?")[0].rpartition("/")[2])


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def obtain(source: Source, scratch: Path) -> Path:
    if source["package"]:
        return _apt.download(source["package"], source["version"], scratch)
    if source["file"] and not source["sent"]:
        raise NotSent
    path = Path(source["sent"]) if source["file"] else _download(source, scratch / identity(source))
    if sha256(path) != identity(source):
        raise Failure(f"{name(source)} has the SHA-256 {sha256(path)}, not {source['sha256']}; nothing was installed")
    return path


def _download(source: Source, path: Path) -> Path:
    try:
        with urllib.request.urlopen(source["url"], timeout=DOWNLOAD_SECONDS) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Failure(f"cannot download {name(source)}: {error}") from error
    return path
