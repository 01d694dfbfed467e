"""The signing keys of package repositories, through gpg."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .._shared.errors import Failure
from ._commands import attempt
from ._downloads import download


def _gpg(home: str, *arguments: str) -> str:
    return attempt("gpg", "--batch", "--no-autostart", f"--homedir={home}", "--with-colons", *arguments).stdout


def _primary_fingerprints(listing: str) -> list[str]:
    return re.findall(r"(?m)^pub:.*\n(?:rvk:.*\n)*fpr:+(\w+):", listing)


def _pinned(fingerprints: str) -> Sequence[str]:
    return fingerprints.replace(" ", "").upper().split(",")


def is_current(key: Path, fingerprints: str) -> bool:
    """Whether the file holds only pinned keys, and none has expired. A vendor may renew a key under its fingerprint."""
    with tempfile.TemporaryDirectory() as home:
        listing = _gpg(home, "--show-keys", str(key))
    found = _primary_fingerprints(listing)
    return bool(found) and set(found) <= set(_pinned(fingerprints)) and not re.search(r"(?m)^[ps]ub:e:", listing)


def fetch(url: str, fingerprints: str) -> bytes:
    """The pinned keys of the file at that address. Its other keys are left out, since they would be trusted too."""
    with tempfile.TemporaryDirectory() as home:
        _gpg(home, "--import", str(download(url, Path(home, "offered"))))
        found = _primary_fingerprints(_gpg(home, "--list-keys"))
        if not (wanted := [fingerprint for fingerprint in found if fingerprint in _pinned(fingerprints)]):
            expected = " or ".join(_pinned(fingerprints))
            raise Failure(f"its key has the fingerprint {', '.join(found) or '(none)'}, not {expected}")
        _gpg(home, f"--output={home}/pinned", "--export", *wanted)
        return Path(home, "pinned").read_bytes()
