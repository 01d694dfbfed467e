"""The pinned wheels that gpuops needs. They are fetched once or found in a directory, and are always checked."""

from __future__ import annotations

import fcntl
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from packaging.tags import Tag, cpython_tags
from packaging.utils import parse_wheel_filename

from ...module_utils._shared.errors import Failure
from ...module_utils._system._commands import last_lines
from ...module_utils._system._files import sha256
from .._model._paths import ROLES

PINS = ROLES / "runtime/files/wheels.sha256"
FETCH_SECONDS = 900


class Wheel(NamedTuple):
    sha256: str
    file: str

    @property
    def name(self) -> str:
        return parse_wheel_filename(self.file)[0].replace("-", "_")

    @property
    def tags(self) -> frozenset[Tag]:
        return parse_wheel_filename(self.file)[3]

    def suits(self, python: str, architecture: str) -> bool:
        platforms = [tag.platform for tag in self.tags if tag.platform.endswith(architecture)]
        usable = cpython_tags(
            tuple(map(int, python.split("."))), [f"cp{python.replace('.', '')}"], platforms or ["any"]
        )
        any_python = any(tag.abi == "none" and tag.platform in ("any", *platforms) for tag in self.tags)
        return any_python or not self.tags.isdisjoint(usable)


def _pinned() -> list[Wheel]:
    return [Wheel(*line.split()) for line in PINS.read_text().splitlines()]


def names() -> list[str]:
    return sorted({wheel.name for wheel in _pinned()})


def select(names: Iterable[str], python: str, architecture: str) -> list[Wheel]:
    pinned = _pinned()
    chosen = []
    for name in names:
        suitable = [wheel for wheel in pinned if wheel.name == name and wheel.suits(python, architecture)]
        if not suitable:
            raise Failure(f"no {name} is pinned for Python {python} on {architecture}; use the distribution's Python")
        chosen.append(suitable[0])
    return chosen


def obtain(wheel: Wheel, directory: str | None) -> Path:
    """With a directory, nothing is fetched."""
    if directory:
        path = Path(directory, wheel.file)
        if not _is(wheel, path):
            wrong = "does not have its pinned checksum" if path.exists() else "is missing"
            raise Failure(f"{path} {wrong}; gpuops_wheel_directory must hold the files that {PINS} lists")
        return path
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gpuops/wheels")
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # every host's worker comes here at once
        if not _is(wheel, cache / wheel.file):
            _fetch(wheel, cache)
    return cache / wheel.file


def _is(wheel: Wheel, path: Path) -> bool:
    return path.is_file() and sha256(path) == wheel.sha256


def _fetch(wheel: Wheel, cache: Path) -> None:
    # A controller installed with pipx has no pip of its own.
    pip = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else ["pip3"]
    tag = next(iter(wheel.tags))
    python = "313" if tag.abi == "none" else tag.interpreter.removeprefix("cp")
    target = [f"--python-version={python}", *(f"--platform={tag.platform}" for tag in wheel.tags)]
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        pin = Path(scratch, "pin.txt")
        pin.write_text(f"{wheel.name}=={parse_wheel_filename(wheel.file)[1]} --hash=sha256:{wheel.sha256}\n")
        command = [*pip, "download", "--no-deps", "--only-binary=:all:", *target, f"--dest={scratch}", f"-r{pin}"]
        try:
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=FETCH_SECONDS)
            next(Path(scratch).glob("*.whl")).replace(cache / wheel.file)
        except (OSError, subprocess.SubprocessError) as error:
            why = last_lines((getattr(error, "stderr", None) or b"").decode(errors="replace"), 3) or error
            raise Failure(
                f"pip on the Ansible machine could not fetch {wheel.file}: {why}\n"
                "Without a package index, set gpuops_wheel_directory."
            ) from error
