"""The controller's state directory: moving it, and sharing it between two heads.

Two heads keep our own records there too, behind links. Each controller copies Slurm's files from there when it starts,
so one that was down never takes charge with old files, and one that cannot see the directory does not start at all.
"""

from __future__ import annotations

import contextlib
import re
import shutil
import socket
import struct
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypedDict

from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import attempt, run, wait_for
from ..._system._host import OUR_MARK, STATE_DIRECTORY, Host
from . import client, syntax

UNIT = "slurmctld.service"
OURS, LAST_GOOD = "gpuops", "slurm-last-good.json"
LINKED = ("nodes", "incidents", "builds", LAST_GOOD)
DROP_IN = Path(f"/etc/systemd/system/{UNIT}.d/gpuops_shared.conf")  # read after gpuops.conf
NFS_CACHE_SECONDS = 70
MOVING = f"{OURS}-moving"  # marks a copy of the state that is not whole yet
HEARTBEAT_SECONDS = 65  # the controller that is in charge writes its file at least every 30


class Proof(TypedDict):
    directory: str
    token: str
    heads: list[str]  # their names and addresses


class Layout(NamedTuple):
    controllers: list[str]
    state: Path

    @property
    def root(self) -> Path | None:
        return root_in(self.state) if self.controllers[1:] else None


def layout(slurm_conf: str) -> Layout:
    settings = syntax.settings(slurm_conf)
    return Layout(settings.get("slurmctldhost", []), Path(settings.get("statesavelocation", ["/var/spool"])[-1]))


def root_in(state: Path) -> Path:
    return state / OURS


def in_charge(state: Path) -> int | None:
    """The number of the controller that has just written to the state directory. The first has 0."""
    beat = _files.read(state / "heartbeat") or b""
    written, index = struct.unpack("!QQ", beat) if len(beat) == 16 else (0, 0)
    return int(index) if time.time() - written < HEARTBEAT_SECONDS else None


def answers(_: None) -> bool:
    return True


def offer(host: Host, proof: Proof) -> None:
    _refuse_own_storage(proof)
    directory = Path(proof["directory"])
    if host.check_mode:
        return
    try:
        _files.make_directories(directory)
        for old in directory.glob(f"{OURS}-proof-*"):
            old.unlink()
        _files.replace(directory / f"{OURS}-proof-{proof['token']}", proof["token"].encode(), 0o600, (0, 0))
    except OSError as error:
        raise Failure(f"root cannot write to {directory} ({error.strerror}); export it with no_root_squash") from error


def confirm(host: Host, proof: Proof) -> None:
    """On the other head. Taking the file away proves that this one can write too."""
    _refuse_own_storage(proof)
    path = Path(proof["directory"], f"{OURS}-proof-{proof['token']}")
    patience = NFS_CACHE_SECONDS if _mount_of(path)[0].startswith("nfs") else 2
    if host.check_mode:
        return
    if wait_for(lambda: "" if _files.read_text(path) == proof["token"] else "not yet", patience):
        raise Failure(
            f"No controller was changed, because {socket.gethostname()} does not see what the first head has written "
            f"to {path.parent}. Mount the same storage on both. A controller that finds no state cancels every job"
        )
    path.unlink()


def _mount_of(path: Path) -> tuple[str, str]:
    """The type and the source."""
    rows = (line.split() for line in _files.read_text(Path("/proc/self/mountinfo")).splitlines())
    holding = [row for row in rows if path.resolve().is_relative_to(row[4])]
    nearest = max(reversed(holding), key=lambda row: len(row[4]))
    kind, source = nearest[nearest.index("-") + 1 :][:2]
    return kind, f"{source} {nearest[-1]}"


def _refuse_own_storage(proof: Proof) -> None:
    exported = re.findall(r"(?m)^(/\S+)", _files.read_text(Path("/var/lib/nfs/etab")))
    for path in (Path(proof["directory"]), Path("/home")):
        kind, source = _mount_of(path)
        servers = (
            {source.partition(":")[0], *re.findall(r"\baddr=([^,]+)", source)} if kind.startswith("nfs") else set()
        )
        servers |= {name.partition(".")[0] for name in servers}
        if servers & set(proof["heads"]) or any(path.resolve().is_relative_to(export) for export in exported):
            raise Failure(f"one of the two heads serves {path}, which would be lost with it; use another file server")


def _slurms_files(directory: Path) -> list[Path]:
    return [path for path in directory.glob("*") if not path.name.startswith((OURS, "lost+found"))]


def refuse_to_move(old: Path, new: Path) -> None:
    names = {path.name for path in _slurms_files(new)}
    clusters = {_files.read_text(path / "clustername").partition("|")[0].strip() for path in (old, new)} - {""}
    if (new / MOVING).exists():
        return
    if new.resolve().is_relative_to(old.resolve()) or (names and "clustername" not in names) or len(clusters) > 1:
        raise Failure(f"the controller's state cannot move to {new}; StateSaveLocation must be an empty directory")


@contextlib.contextmanager
def controllers_stopped(before: Layout) -> Iterator[None]:
    """Through Slurm, since the other head may have left the inventory. Neither starts until it has files again."""
    files = root_in(before.state) / "etc"
    withheld = files.with_suffix(".off")
    try:
        if before.root and files.exists():
            shutil.rmtree(withheld, ignore_errors=True)
            files.rename(withheld)
        if before.root and any(client.controllers_up()):
            attempt("scontrol", "shutdown", "slurmctld", timeout=_systemd.START_SECONDS)
            if wait_for(lambda: "up" * any(client.controllers_up()), _systemd.START_SECONDS):
                raise Failure("Slurm's configuration was not changed, because one of the controllers does not stop")
        run("systemctl", "stop", UNIT, timeout=_systemd.START_SECONDS)
        yield
    except (Failure, OSError):
        if withheld.exists():
            withheld.rename(files)
        attempt("systemctl", "start", UNIT, timeout=_systemd.START_SECONDS)
        raise


def replace_state(source: Path, directory: Path, user: str, occasion: str) -> None:
    """What was there is kept on this host."""
    if present := _slurms_files(directory):
        aside = Path(tempfile.mkdtemp(prefix=f"state-before-{occasion}-", dir=STATE_DIRECTORY))
        for path in present:
            shutil.move(path, aside)
    (directory / MOVING).touch()
    shutil.copytree(source, directory, dirs_exist_ok=True, ignore=shutil.ignore_patterns(f"{OURS}*", "lost+found"))
    copies = list(map(str, _slurms_files(directory)))
    run("chown", "--recursive", f"{user}:", *copies)
    run("chmod", "--recursive", "go=", *copies)
    shutil.chown(directory, *_files.existing_ids(user))
    run("sync", "--file-system", str(directory), timeout=_systemd.START_SECONDS)
    (directory / MOVING).unlink()


def arrange(host: Host, files: Mapping[str, str], user: str) -> None:
    """On the head that a run works through, after it has written Slurm's files."""
    now = layout(files["slurm.conf"])
    link = STATE_DIRECTORY / LAST_GOOD
    before = link.readlink().parent if link.is_symlink() else None
    is_unfinished = not now.root and link.with_name(f"{LAST_GOOD}.new").exists()
    if (before != now.root or is_unfinished) and host.intend(f"keep the records in {now.root or STATE_DIRECTORY}"):
        _move_records(now.root)
        if before and before.resolve() != (now.root and now.root.resolve()):
            shutil.rmtree(before, ignore_errors=True)
    if now.root:
        host.directory(now.state, mode=now.state.stat().st_mode & 0o777 if now.state.exists() else 0o755, owner=user)
        for name in {*files, "topology.conf"}:
            host.file(now.root / "etc" / name, files.get(name), save_original=False)
    write_drop_in(host, now.root)


def _move_records(root: Path | None) -> None:
    """The link that tells where they are comes last, so a run that is killed starts again."""
    if root:
        root.mkdir(mode=0o700, exist_ok=True)
    for name in LINKED:
        here = STATE_DIRECTORY / name
        there = root / name if root else here.with_name(f"{name}.new")
        if here.exists() and here.resolve() == (there.resolve() if root else here):
            continue
        # Without the original, the copy is the whole one from a run that was killed.
        if here.exists():
            shutil.rmtree(there, ignore_errors=True)
            (shutil.copytree if here.is_dir() else shutil.copy)(here, there)
        elif name != LAST_GOOD:
            there.mkdir(exist_ok=True)
        if here.is_dir() and not here.is_symlink():
            _set_aside(here)
        here.unlink(missing_ok=True)
        if root:
            here.symlink_to(there)
        elif there.exists():
            there.rename(here)


def _set_aside(path: Path) -> None:
    shutil.move(path, tempfile.mkdtemp(prefix="before-sharing-", dir=STATE_DIRECTORY))


def link_to(host: Host, root: Path) -> None:
    """On a head that joins records which are shared already."""
    for name in LINKED:
        here = STATE_DIRECTORY / name
        if here.exists() and not here.is_symlink() and host.intend(f"set {here} aside"):
            _set_aside(here)
        host.symlink(here, root / name)


def join_as_rebuilt(host: Host, root: Path) -> None:
    """With another munge key it could not tell the backup controller to hand over, and both would be in charge."""
    if in_charge(root.parent) and client.controller_problem({"SLURM_CONF": str(root / "etc/slurm.conf")}):
        raise Failure("the backup controller is in charge, and does not answer this head; run the playbook restore")
    link_to(host, root)


def write_drop_in(host: Host, root: Path | None) -> None:
    lines = (
        f"# {OUR_MARK.decode()}; edits are overwritten.",
        *("[Unit]", "After=remote-fs.target munge.service", "[Service]", "Restart=always", "TimeoutStartSec=180"),
        f'ExecStartPre=+/usr/bin/python3 -I /usr/local/lib/gpuops/before-slurmctld.py "{root}"',
    )
    host.file(DROP_IN, "".join(f"{line}\n" for line in lines) if root else None, restarts=UNIT)
