"""The plugin and its NCCL: installed beside the live directory, verified there, and only then switched in."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._shared.errors import Failure
from ..._system import _files
from ..._system._commands import attempt, complaint, last_lines
from .. import _containers

HOME = Path("/var/lib/tcpxo")
DIRECTORY = HOME / "lib64"
STAGE, PREVIOUS = HOME / ".gpuops-stage", HOME / ".gpuops-previous"
# Inside the directory, so that it is switched with the files that it describes.
RECORD = ".gpuops.json"
FORMAT = 1
PROFILE = "nccl-env-profile.sh"
REQUIRED = ("libnccl.so.2", "libnccl-net.so", "libnccl-tuner.so", PROFILE)
INSTALL_SECONDS = 600


def record(directory: Path = DIRECTORY) -> dict[str, Any]:
    """Empty where the libraries are missing, or someone else's."""
    try:
        found = json.loads((directory / RECORD).read_bytes())
        return dict(found) if {"release", "files"} <= found.keys() else {}
    except (OSError, ValueError, AttributeError):
        return {}


def plugin(directory: Path = DIRECTORY) -> str:
    """Names the plugin by its content. Nodes that work together must agree in this."""
    sums = [_files.sha256(path) for path in sorted(directory.glob("libnccl-net*.so")) if path.is_file()]
    digest = hashlib.sha256("".join(sums).encode()).hexdigest()[:8]
    return f"{record(directory).get('release', 'an unknown release')} ({digest})" if sums else "none"


def _entry(path: Path) -> dict[str, Any] | None:
    if path.is_symlink():
        return {"link": os.readlink(path)}
    if not path.is_file():
        return None
    status = path.stat()
    return {
        "size": status.st_size,
        "mtime": int(status.st_mtime),
        "mode": status.st_mode,
        "sha256": _files.sha256(path),
    }


def damaged(directory: Path = DIRECTORY) -> list[str]:
    return [name for name, then in record(directory)["files"].items() if _entry(directory / name) != then]


@contextlib.contextmanager
def staged(image: str, release: str) -> Iterator[Path]:
    shutil.rmtree(STAGE, ignore_errors=True)
    _files.make_directories(STAGE)
    try:
        # It writes under /var/lib whatever it is told, and checks the machine's type over the host's network.
        options = ("--rm", "--pull=never", "--network=host", f"--volume={STAGE}:/var/lib")
        command = (_containers.engine(), "run", *options, image, "install", "--install-nccl")
        result = attempt(*command, timeout=INSTALL_SECONDS)
        if result.returncode:
            raise Failure(f"the installer {image} failed: {complaint(result)}")
        directory = STAGE / DIRECTORY.relative_to("/var/lib")
        if problem := incomplete(directory):
            said = last_lines(result.stdout + result.stderr, 5)
            raise Failure(f"the installer {image} reported success, but {problem}. It said:\n{said or '(nothing)'}")
        _seal(directory, release)
        yield directory
    finally:
        shutil.rmtree(STAGE, ignore_errors=True)


def incomplete(directory: Path) -> str:
    """The installer goes on after a failed copy."""
    if not any(directory.glob("*")):
        return "it copied nothing"
    named = re.findall(r"\$\{?NCCL_LIB_DIR\}?\"?/([\w.-]+\.textproto)", _files.read_text(directory / PROFILE))
    for name in (*REQUIRED, *named):
        # Its absolute symlinks lead to the live directory.
        path = directory / Path(os.path.realpath(directory / name)).name
        if not path.is_file() or not path.stat().st_size:
            return f"{name} is missing or empty"
    libraries = (path for path in sorted(directory.glob("*.so*")) if not path.is_symlink())
    return next((f"{path.name} is cut short; is the disk full?" for path in libraries if not _whole(path)), "")


def _whole(library: Path) -> bool:
    """The table of sections is a library's last part."""
    with library.open("rb") as file:
        header = file.read(64)
    if len(header) < 64 or not header.startswith(b"\x7fELF"):
        return False
    table, entry_size, count = struct.unpack_from("<Q10xHH", header, 40)
    return bool(library.stat().st_size >= table + entry_size * count)


def _seal(directory: Path, release: str) -> None:
    for path in (directory, *directory.rglob("*")):
        if not path.is_symlink():
            os.chown(path, os.geteuid(), os.getegid())
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
    entries = {str(path.relative_to(directory)): _entry(path) for path in sorted(directory.rglob("*"))}
    _save(directory, release, {name: entry for name, entry in entries.items() if entry})


def _save(directory: Path, release: str, entries: dict[str, Any]) -> None:
    content = {"format": FORMAT, "release": release, "files": entries}
    _files.replace(directory / RECORD, json.dumps(content, indent=1).encode())


def repair(fresh: Path, names: list[str]) -> None:
    """File by file, so that running jobs keep what they have mapped, and their containers the directory."""
    ours, theirs = record(), record(fresh)["files"]
    for name in names:
        if theirs.get(name, {}).get("sha256") != ours["files"][name].get("sha256") or name not in theirs:
            raise Failure(f"the image now holds another {name} than was installed; remove {DIRECTORY} and run site")
        _files.make_directories((DIRECTORY / name).parent)
        (fresh / name).replace(DIRECTORY / name)
    _save(DIRECTORY, ours["release"], {**ours["files"], **{name: theirs[name] for name in names}})


@contextlib.contextmanager
def switched_to(fresh: Path) -> Iterator[None]:
    """If what follows fails, the old libraries are back."""
    shutil.rmtree(PREVIOUS, ignore_errors=True)
    if DIRECTORY.exists():
        DIRECTORY.rename(PREVIOUS)
    fresh.rename(DIRECTORY)
    try:
        yield
    except Failure:
        # A first installation stays: the node then takes jobs as soon as RxDM's trouble is over.
        if PREVIOUS.exists():
            DIRECTORY.rename(fresh)
            PREVIOUS.rename(DIRECTORY)
        raise
    shutil.rmtree(PREVIOUS, ignore_errors=True)
