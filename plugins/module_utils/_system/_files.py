"""Reading files, and replacing them so that a crash leaves either the old or the new."""

from __future__ import annotations

import errno
import glob
import grp
import hashlib
import os
import pwd
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .._shared.errors import Failure
from .._shared.storage import replacing
from .._shared.storage import value as value
from ._commands import run

NETWORK_FILE_SYSTEMS = ("nfs", "lustre", "gpfs", "cifs", "smb", "ceph", "beegfs", "fuse", "weka")


class Permissions(NamedTuple):
    mode: int
    uid: int
    gid: int


def permissions(path: Path) -> Permissions | None:
    if not path.exists():
        return None
    status = path.stat()
    return Permissions(status.st_mode & 0o7777, status.st_uid, status.st_gid)


def sendable(text: str) -> str:
    """For a module's result, which can hold only UTF-8. Never write this back."""
    return as_bytes(text).decode(errors="replace")


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(path: Path) -> str:
    """A missing file reads as empty. Bytes that are not UTF-8 survive a round trip through `as_bytes`."""
    return (read(path) or b"").decode(errors="surrogateescape")


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def ids(owner: str) -> tuple[int, int] | None:
    """A user's id and primary group, or None before the package that makes the user is installed."""
    try:
        user = pwd.getpwnam(owner)
    except KeyError:
        return None
    return user.pw_uid, user.pw_gid


def existing_ids(owner: str) -> tuple[int, int]:
    found = ids(owner)
    if found is None:
        raise Failure(f"there is no user {owner}; create it, with the same id on every host")
    return found


def group_exists(name: str) -> bool:
    try:
        grp.getgrnam(name)
    except KeyError:
        return False
    return True


def missing_programs(patterns: Iterable[str]) -> list[str]:
    """Slurm takes a glob for Prolog and Epilog, and fails if it matches nothing."""

    def executable(paths: list[str]) -> bool:
        return bool(paths) and all(os.path.isfile(path) and os.access(path, os.X_OK) for path in paths)

    return [pattern for pattern in patterns if not executable(glob.glob(pattern))]


def make_directories(path: Path) -> None:
    """Like mkdir -p, with mode 0755 whatever the umask."""
    if not path.is_dir():
        make_directories(path.parent)
        path.mkdir(exist_ok=True)
        path.chmod(0o755)


def replace(path: Path, content: bytes, mode: int = 0o644, owner: tuple[int, int] | None = None) -> None:
    make_directories(path.parent)
    try:
        # apt and logrotate ignore names that end in ~.
        with replacing(path, 0o600, durable=True, suffix="gpuops~") as file:
            file.write(content)
            if owner:
                os.fchown(file.fileno(), *owner)
            os.fchmod(file.fileno(), mode)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        # A bind-mounted file, such as a container's /etc/hosts, cannot be renamed over.
        path.write_bytes(content)


def point(link: Path, target: Path) -> None:
    """Make or switch a symlink in one step."""
    make_directories(link.parent)
    staged = link.with_name(f".{link.name}.gpuops~")
    staged.unlink(missing_ok=True)
    staged.symlink_to(target)
    staged.replace(link)


def file_system(path: Path) -> str:
    """The type of the file system on which a path is, or would be."""
    existing = next(place for place in (path, *path.parents) if place.exists())
    return run("stat", "--dereference", "--file-system", "--format=%T", str(existing)).strip()


def on_network(path: Path) -> bool:
    return file_system(path).startswith(NETWORK_FILE_SYSTEMS)
