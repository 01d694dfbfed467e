"""The mechanism that all components share: compare what is wanted with what is there, and change the difference."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from .._shared.errors import Failure
from . import _files, _other_repositories, _systemd
from ._commands import attempt, run
from ._package_manager import Repository
from ._packages import manager

STATE_DIRECTORY = Path("/var/lib/gpuops")
# Every template carries these words. A file without them is someone else's, and is saved before it is replaced.
OUR_MARK = b"Managed by gpuops.slurm"
SECRET_SETTING = re.compile(r"""(?i)((?:pass|passwd|password|secret|token)["']?[ \t]*[=:][ \t]*)\S.*""")


def marked_json(format_version: int, **content: Any) -> str:
    return (
        json.dumps({"about": OUR_MARK.decode(), "format": format_version, **content}, indent=1, sort_keys=True) + "\n"
    )


class Component(TypedDict):
    """The parameters that come from a role's component.yml."""

    state: str
    packages: list[str]
    files: list[dict[str, Any]]  # each has a path, its content, and the unit that it restarts
    sources: list[Mapping[str, Any]]


class Host:
    """Changes one host, or in check mode only says what it would change."""

    def __init__(self, *, check_mode: bool, state_directory: Path = STATE_DIRECTORY) -> None:
        self.check_mode = check_mode
        self.state_directory = state_directory
        self.changes: list[str] = []
        self.diffs: list[dict[str, str]] = []
        self.warnings: list[str] = []
        self._restarts: set[str] = set()

    def intend(self, change: str) -> bool:
        """Report a change. Returns whether to go on and make it."""
        self.changes.append(change)
        return not self.check_mode

    def packages(self, names: Iterable[str], version: str = "", *, replace: bool = False) -> None:
        """Install what is missing, at a version that starts with `version`. Never upgrades."""
        wanted = list(names)
        present = manager.installed_versions(wanted) if wanted else {}
        missing = [name for name in wanted if name not in present]
        if not missing:
            return
        self.diff("packages", "", "".join(f"{name}\n" for name in missing))
        self.changes += [f"install {name}" for name in missing]
        if not self.check_mode:
            manager.install(manager.pinned(dict.fromkeys(missing, version)) if version else missing, replace=replace)

    def pinned_packages(
        self,
        versions: Mapping[str, str],
        *,
        replace: bool = False,
        restarts: str = "",
        other_repositories: Sequence[Repository] = (),
    ) -> None:
        """Have each at a version that starts so, whatever is there now, and held."""
        present = manager.installed_versions(versions)
        right = {name for name, its in present.items() if its.startswith(versions[name])}
        wrong = {name: start for name, start in versions.items() if name not in right}
        if wrong:
            self.diff("packages", "", "".join(f"{name} {start}\n" for name, start in wrong.items()))
            self.changes += [f"install {name} {start}" for name, start in wrong.items()]
            if restarts:
                self.owe_restart(restarts)
            if not self.check_mode:
                with _other_repositories.located(wrong, other_repositories) as specifications:
                    manager.install(specifications, replace=replace or bool(wrong.keys() & present.keys()))
        self.hold(versions)

    def hold(self, names: Iterable[str]) -> None:
        """Keep upgrades away from these. Ours are noted, so that releasing leaves the site's own holds alone."""
        free = sorted(set(names) - manager.held())
        if free and self.intend(f"hold {', '.join(free)}"):
            for name in free:
                _files.replace(self.state_directory / "holds" / name, b"")
            manager.hold(free)

    def release_packages(self, names: Iterable[str]) -> None:
        ours = [name for name in names if (self.state_directory / "holds" / name).exists()]
        if ours and self.intend(f"release {', '.join(ours)}"):
            manager.hold(ours, held=False)
            for name in ours:
                (self.state_directory / "holds" / name).unlink()

    def directory(self, path: Path, *, mode: int = 0o755, owner: str | None = None) -> None:
        if path.is_dir() and _has_permissions(path, mode, owner):
            return
        if self.intend(f"set up directory {path}"):
            _files.make_directories(path)
            _set_permissions(path, mode, owner)

    def file(
        self,
        path: Path,
        content: str | bytes | None,
        *,
        mode: int = 0o644,
        owner: str | None = None,
        restarts: str | None = None,
        secret: bool = False,
        save_original: bool = True,
        like: _files.Permissions | None = None,
    ) -> None:
        """Give a file this content; None removes it. `restarts` names the unit that must then be restarted.

        `like` stands for `mode` and `owner` where the file is someone else's.
        """
        old, new = _files.read(path), None if content is None else _files.as_bytes(content)
        if old == new:
            if (
                new is not None
                and not like
                and not _has_permissions(path, mode, owner)
                and self.intend(f"set permissions of {path}")
            ):
                _set_permissions(path, mode, owner)
            return
        if secret:
            self.diff(str(path), "(secret)\n" if old else "", "(new secret)\n" if new else "")
        else:
            self.diff(str(path), _shown(old), _shown(new))
        if restarts:
            self.owe_restart(restarts)
        if not self.intend(f"{'remove' if new is None else 'write'} {path}"):
            return
        if save_original and old and OUR_MARK not in old:
            self._save_original(path, old)
        if new is None:
            path.unlink()
        elif like:
            _files.replace(path, new, like.mode, (like.uid, like.gid))
        else:
            _files.replace(path, new, mode, _files.existing_ids(owner) if owner else None)

    def edit(self, path: Path, content: str, **options: Any) -> None:
        """Change a file of the site's. Its mode, its owner and a symlink to it all stay."""
        self.file(path.resolve(), content, like=_files.permissions(path), **options)

    def symlink(self, link: Path, target: Path | None) -> None:
        """None removes it."""
        current = link.readlink() if link.is_symlink() else None
        if current != target and self.intend(f"link {link}" if target else f"remove {link}"):
            if target:
                _files.point(link, target)
            else:
                link.unlink()

    def remove_tree(self, path: Path) -> None:
        if path.exists() and self.intend(f"remove {path}"):
            shutil.rmtree(path)

    def files(self, entries: Iterable[Mapping[str, Any]], *, present: bool = True) -> None:
        """Write a component's files, or remove them and put back the site's files that they replaced."""
        for entry in entries:
            content = entry["content"] if present else self._replaced(Path(entry["path"]))
            if not present and content and not _has_our_mark(Path(entry["path"])):
                continue  # it is back already
            before = len(self.changes)
            if present or not content:
                self.file(Path(entry["path"]), content, restarts=entry.get("restarts"))
            else:
                self._put_back(Path(entry["path"]), content, entry.get("restarts"))
            # systemd rereads a unit by itself when it is restarted; this is for those that are not.
            unit_changed = len(self.changes) > before and entry["path"].startswith("/etc/systemd/system/")
            if unit_changed and not entry.get("restarts") and not self.check_mode:
                attempt("systemctl", "daemon-reload")

    @contextlib.contextmanager
    def undone_on_failure(self, *paths: Path, restart: str = "", problem: Callable[[], str] = str) -> Iterator[None]:
        """If what follows fails, put these files back, and with them the unit."""
        before = {path: _files.read(path) for path in paths}
        permissions = {path: _files.permissions(path) for path in paths}
        try:
            yield
        except Failure as failure:
            changed = [path for path, content in before.items() if _files.read(path) != content]
            for path in changed:
                if restart and before[path] is None and path.name == restart:
                    self.disable(restart)
                self.file(path, before[path], save_original=False, like=permissions[path])
            if restart and changed and all(before.values()):
                try:
                    _systemd.restart(restart, problem)
                except Failure as too:
                    raise Failure(f"{failure}\nThe earlier files are back, but {too}") from failure
                self.restarted(restart)
                raise Failure(f"{failure}\nThe earlier {restart} runs again.") from failure
            raise

    def owe_restart(self, unit: str) -> None:
        """Noted on disk before the change that needs it, so that the next run makes up for a killed one."""
        self._restarts.add(unit)
        if not self.check_mode:
            _files.replace(self._restart_note(unit), b"")

    def restart_owed(self, unit: str) -> bool:
        return unit in self._restarts or self._restart_note(unit).exists()

    def restarted(self, unit: str) -> None:
        self._restarts.discard(unit)
        if not self.check_mode:
            self._restart_note(unit).unlink(missing_ok=True)

    def service(self, unit: str, problem: Callable[[], str] = str) -> None:
        """Have a unit enabled and running, with its current files. `problem` tells why it does not answer yet."""
        state = self.enable(unit)
        if state.active and not self.restart_owed(unit):
            return
        if self.intend(f"{'restart' if state.active else 'start'} {unit}"):
            _systemd.restart(unit, problem)
        self.restarted(unit)

    def enable(self, unit: str) -> _systemd.UnitState:
        state = _systemd.state(unit)
        if not state.enabled and self.intend(f"enable {unit}"):
            run("systemctl", "enable", unit)
        return state

    def disable(self, unit: str) -> None:
        """Stop a unit, now and at boot."""
        if any(_systemd.state(unit)) and self.intend(f"disable {unit}"):
            run("systemctl", "disable", "--now", unit, timeout=_systemd.START_SECONDS)

    def borrow(self, unit: str) -> None:
        """Before we first take over a unit: note how the site had it."""
        note = self._loan_note(unit)
        if not note.exists() and not self.check_mode:
            _files.replace(note, marked_json(1, **_systemd.state(unit)._asdict()).encode())

    def give_back(self, unit: str) -> None:
        """Once our files are gone: run a unit again as the site did. Without a note, it was not the site's."""
        note = self._loan_note(unit)
        before = json.loads(_files.read(note) or "{}")
        if before.get("enabled"):
            self.enable(unit)
        if before.get("active") and self.intend(f"start the site's {unit} again"):
            _systemd.restart(unit)
        self.file(note, None)

    def _loan_note(self, unit: str) -> Path:
        return self.state_directory / "borrowed" / f"{unit}.json"

    def refresh(self, unit: str) -> None:
        """Restart someone else's unit if its files changed, but only if it is running."""
        if not self.restart_owed(unit):
            return
        if _systemd.state(unit).active and self.intend(f"restart {unit}"):
            _systemd.restart(unit)
        self.restarted(unit)

    def system_user(self, name: str, uid: int | None = None) -> None:
        """Without a uid, for a user that no other host needs to know."""
        if _files.ids(name) or not self.intend(f"create user {name}"):
            return
        try:
            if not _files.group_exists(name):
                run("groupadd", "--system", *([f"--gid={uid}"] if uid else []), name)
            account = ("--home-dir=/nonexistent", "--no-create-home", "--shell=/usr/sbin/nologin")
            run("useradd", "--system", *([f"--uid={uid}"] if uid else []), f"--gid={name}", *account, name)
        except Failure as failure:
            raise Failure(f"{failure}\nCreate the user {name} yourself, with the same id on every host.") from failure

    def _restart_note(self, unit: str) -> Path:
        return self.state_directory / "restart-owed" / unit

    def _save_original(self, path: Path, content: bytes) -> None:
        if not self._original(path).exists():
            link = str(path.readlink()) if path.is_symlink() else None
            about = marked_json(1, permissions=_files.permissions(path), link=link)
            _files.replace(self._about_original(path), about.encode())
            _files.replace(self._original(path), content, 0o600)

    def _put_back(self, path: Path, content: bytes, restarts: str | None) -> None:
        about = json.loads(_files.read(self._about_original(path)) or "{}")
        like = _files.Permissions(*about["permissions"]) if about else None
        self.file(path, content, restarts=restarts, like=like)
        if about.get("link") and not self.check_mode:
            _files.point(path, Path(about["link"]))

    def _about_original(self, path: Path) -> Path:
        return self.state_directory / "about-originals" / path.relative_to("/")

    def _replaced(self, path: Path) -> bytes | None:
        """The site's file that was there before. A path with gpuops in it can only have held a file of ours."""
        return None if "gpuops" in str(path) else _files.read(self._original(path))

    def _original(self, path: Path) -> Path:
        return self.state_directory / "originals" / path.relative_to("/")

    def diff(self, name: str, before: str, after: str) -> None:
        self.diffs.append({"before_header": name, "after_header": name, "before": before, "after": after})


def _has_our_mark(path: Path) -> bool:
    return OUR_MARK in (_files.read(path) or b"")


def _shown(content: bytes | None) -> str:
    if content and b"\0" in content:
        return f"(binary, SHA-256 {hashlib.sha256(content).hexdigest()})\n"
    # A file of the site's may hold a password where ours has none.
    return SECRET_SETTING.sub(r"\1(hidden)", (content or b"").decode(errors="replace"))


def _has_permissions(path: Path, mode: int, owner: str | None) -> bool:
    status = path.stat()
    ids = _files.ids(owner) if owner else (os.geteuid(), status.st_gid)
    return stat.S_IMODE(status.st_mode) == mode and ids is not None and status.st_uid == ids[0]


def _set_permissions(path: Path, mode: int, owner: str | None) -> None:
    os.chown(path, *(_files.existing_ids(owner) if owner else (os.geteuid(), os.getegid())))
    path.chmod(mode)
