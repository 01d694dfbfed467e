"""/opt/gpuops: whole releases side by side, and a symlink that switches from one to the next."""

from __future__ import annotations

import compileall
import contextlib
import fcntl
import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import TypedDict

from .._shared.errors import Failure
from .._system import _files
from .._system._commands import run
from .._system._files import sha256
from .._system._host import Host
from .._system._sources import NotSent

HOME = Path("/opt/gpuops")
COMMAND = Path("/usr/local/bin/gpuops")
MANIFEST = "manifest.json"


class Parameters(TypedDict):
    state: str
    release: str  # a digest of all that goes in
    launchers: dict[str, str]
    archives: list[dict[str, str]]


def converge(host: Host, parameters: Parameters) -> None:
    current = HOME / "current"
    if parameters["state"] == "absent":
        host.symlink(COMMAND, None)
        host.remove_tree(HOME)
        return
    if not _intact(current, parameters["release"]):
        if not parameters["archives"] and not host.check_mode:
            raise NotSent
        if host.intend(f"install gpuops {parameters['release']}"):
            previous = current.resolve()
            release = _unpack(parameters)
            _files.point(current, release)
            _remove_unused(keep={previous, release.resolve()})
    host.symlink(COMMAND, current / "bin/gpuops")


def _fingerprint(path: Path) -> list[int] | None:
    """Whole seconds, since image formats keep no more."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, int(status.st_mtime), status.st_mode, status.st_uid]


def _intact(directory: Path, release: str) -> bool:
    try:
        manifest = json.loads((directory / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return False
    unchanged = (_fingerprint(directory / name) == then for name, then in manifest["files"].items())
    return manifest["release"] == release and all(unchanged)


def _unpack(parameters: Parameters) -> Path:
    _files.make_directories(HOME / "releases")
    directory = Path(tempfile.mkdtemp(prefix=f"{parameters['release']}-", dir=HOME / "releases"))
    os.umask(0o022)
    try:
        directory.chmod(0o755)
        for archive in parameters["archives"]:
            if sha256(Path(archive["path"])) != archive["sha256"]:
                raise Failure(f"{Path(archive['path']).name} was damaged on its way here")
            with zipfile.ZipFile(archive["path"]) as contents:
                contents.extractall(directory / "lib")
        for program in directory.glob("lib/*.data/scripts/*"):
            program.chmod(0o755)
        for name, text in parameters["launchers"].items():
            _files.replace(directory / "bin" / name, text.encode(), 0o755)
        compileall.compile_dir(directory / "lib", quiet=2)
        run(str(directory / "bin/gpuops"), "health", "--help")
        found = (path for path in directory.rglob("*") if path.is_file() and path.suffix != ".pyc")
        files = {str(path.relative_to(directory)): _fingerprint(path) for path in found}
        _files.replace(directory / MANIFEST, json.dumps({"release": parameters["release"], "files": files}).encode())
    except BaseException:
        shutil.rmtree(directory)
        raise
    return directory


def _remove_unused(keep: set[Path]) -> None:
    """A running gpuops holds a lock on its release, from which it may still import."""
    for directory in set((HOME / "releases").resolve().iterdir()) - keep:
        descriptor = os.open(directory, os.O_RDONLY)
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(directory)
        os.close(descriptor)
