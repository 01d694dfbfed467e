"""The pinned wheels that gpuops needs: fetched once by the controller, or found in a directory, and always checked."""

from __future__ import annotations

import fcntl
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..module_utils._commands import last_lines
from ..module_utils._errors import Failure
from ..module_utils._files import sha256
from ._paths import ROLES

PINS = ROLES / "runtime/files/wheels.sha256"
FETCH_SECONDS = 900


class Wheel(NamedTuple):
    sha256: str
    file: str

    def part(self, name: str) -> str:
        return self.file.removesuffix(".whl").split("-")[("name", "version", "python", "abi", "platform").index(name)]

    def suits(self, python: str, architecture: str) -> bool:
        if self.part("platform") == "any":
            return True
        built_for, running = int(self.part("python").removeprefix("cp")), int(python.replace(".", ""))
        fits = built_for == running or (self.part("abi") == "abi3" and built_for < running)
        return fits and self.part("platform").endswith(architecture)


def _pinned() -> list[Wheel]:
    return [Wheel(*line.split()) for line in PINS.read_text().splitlines()]


def names() -> list[str]:
    return sorted({wheel.part("name") for wheel in _pinned()})


def select(names: Iterable[str], facts: Mapping[str, Any]) -> list[Wheel]:
    pinned = _pinned()
    python, architecture = facts["python"]["version"], facts["architecture"]
    chosen = []
    for name in names:
        suitable = [wheel for wheel in pinned if wheel.part("name") == name and wheel.suits(python, architecture)]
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
    python = wheel.part("python").removeprefix("cp") if wheel.part("abi") != "none" else "313"
    target = [f"--python-version={python}", *(f"--platform={name}" for name in wheel.part("platform").split("."))]
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        pin = Path(scratch, "pin.txt")
        pin.write_text(f"{wheel.part('name')}=={wheel.part('version')} --hash=sha256:{wheel.sha256}\n")
        command = [*pip, "download", "--no-deps", "--only-binary=:all:", *target, f"--dest={scratch}", f"-r{pin}"]
        try:
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=FETCH_SECONDS)
            next(Path(scratch).glob("*.whl")).replace(cache / wheel.file)
        except (OSError, subprocess.SubprocessError) as error:
            why = last_lines((getattr(error, "stderr", None) or b"").decode(errors="replace"), 3) or error
            raise Failure(
                f"pip on the controller could not fetch {wheel.file}: {why}\n"
                "Without a package index, set gpuops_wheel_directory."
            ) from error
