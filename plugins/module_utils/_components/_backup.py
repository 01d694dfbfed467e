"""Backups of the head. docs/day-two.md has the format.

Restoring only unpacks one into PENDING. Each component takes its part from there when site next sets it up.
"""

from __future__ import annotations

import json
import os
import shutil
import socket
import sqlite3
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import Any, TypedDict

from .._shared.errors import Failure
from .._system import _files, _systemd
from .._system._commands import attempt, run
from .._system._host import STATE_DIRECTORY, Host
from ._accounting import database
from ._slurm import client, shared_state
from ._slurm import release as releases

FORMAT = 1
CONTROLLER = "slurmctld.service"
PENDING = STATE_DIRECTORY / "restoring"
KEPT = STATE_DIRECTORY / "backups"
MANIFEST, DATABASE, STATE, MUNGE_KEY = "manifest.json", "database.sql", "state", "munge.key"
# Notes in PENDING: the id that the replaced controller would have given next, and what the other hosts know.
NEXT_ID, SURVEYS = "next-job-id", "surveys.json"
LEDGER = STATE_DIRECTORY / "usage" / "ledger.sqlite"
# By name in the archive. These go straight back to their places.
PLACES = {
    "nodes": STATE_DIRECTORY / "nodes",
    "incidents": STATE_DIRECTORY / "incidents",
    "group-members.json": STATE_DIRECTORY / "group-members.json",
    "grafana-password": Path("/etc/gpuops/grafana/admin-password"),
}
# slurmctld writes its state no later than this after a change.
SAVE_SECONDS = 6


class Parameters(TypedDict):
    cluster: str
    slurm_version: str
    state_directory: str
    lacks_database: bool  # it is on the first head, which does not answer


class Restore(Parameters):
    archive: str
    accounting: bool
    overwrite: bool
    has_two_heads: bool


def create(host: Host, parameters: Parameters) -> dict[str, Any]:
    state = Path(parameters["state_directory"])
    if not (state / "job_state").exists():
        raise Failure(f"there is nothing to back up, since {state} holds no state of a controller")
    if not host.intend("make a backup"):
        return {}
    time.sleep(SAVE_SECONDS * _systemd.state(CONTROLLER).active)
    suffix = "-without-accounting" * parameters["lacks_database"]  # so that it replaces no whole one
    if suffix:
        host.warnings.append("this backup lacks the accounting database, since the first head does not answer")
    name = f"{parameters['cluster']}{suffix}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}.tar.gz"
    outbox = Path(tempfile.mkdtemp(prefix="gpuops-backup-", dir="/var/tmp"))
    try:
        _gather(outbox / "parts", state, parameters)
        with tarfile.open(outbox / name, "w:gz", compresslevel=3) as archive:
            for path in sorted((outbox / "parts").iterdir(), key=lambda path: path.name != MANIFEST):
                archive.add(path, path.name)
        shutil.rmtree(outbox / "parts")
    except BaseException:
        shutil.rmtree(outbox)
        raise
    # The machine that runs Ansible may be thrown away after the run. One for each release, which an upgrade keeps.
    release = releases.name(releases.of(run("sinfo", "--version").split()[1]))
    kept = KEPT / f"{parameters['cluster']}-slurm-{release}{suffix}.tar.gz"
    host.directory(KEPT, mode=0o700)
    shutil.copyfile(outbox / name, staged := KEPT / "unfinished")
    staged.chmod(0o600)
    staged.replace(kept)
    # For whoever logged in, who can then fetch it without holding it in memory.
    for path, mode in ((outbox / name, 0o600), (outbox, 0o700)):
        path.chmod(mode)
        os.chown(path, int(os.environ.get("SUDO_UID", 0)), -1)
    return {"archive": str(outbox / name), "kept": str(kept)}


def _gather(parts: Path, state: Path, parameters: Parameters) -> None:
    # The queue before the jobs' scripts, so that every job in it has one.
    for path in sorted(_walk(state), key=lambda path: len(path.parts)):
        if not path.relative_to(state).parts[0].startswith(shared_state.OURS):
            _copy(path, parts / STATE / path.relative_to(state))
    for name, place in {**PLACES, MUNGE_KEY: Path("/etc/munge/munge.key"), "etc-slurm": Path("/etc/slurm")}.items():
        for path in _walk(place) if place.is_dir() else [place]:
            _copy(path, parts / name / path.relative_to(place))
    if LEDGER.exists():
        _copy_ledger(parts / "usage" / LEDGER.name)
    if accounting := database.in_use():
        accounting.dump(parts / DATABASE)
    sums = {str(path.relative_to(parts)): _files.sha256(path) for path in _walk(parts)}
    about = {
        "cluster": parameters["cluster"],
        "slurm_version": parameters["slurm_version"],
        "host": socket.gethostname(),
    }
    (parts / MANIFEST).write_text(json.dumps({"format": FORMAT, "time": time.time(), **about, "files": sums}, indent=1))


def _copy_ledger(target: Path) -> None:
    """It is written each minute. A damaged one must not keep the rest from being saved."""
    target.parent.mkdir()
    try:
        with closing(sqlite3.connect(LEDGER, timeout=60)) as source, closing(sqlite3.connect(target)) as copy:
            source.backup(copy)
    except sqlite3.DatabaseError:
        shutil.copyfile(LEDGER, target)


def _walk(directory: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(directory) for name in names)


def _copy(source: Path, target: Path) -> None:
    """The controller replaces its files by renaming, and removes those of jobs that end."""
    target.parent.mkdir(parents=True, exist_ok=True)
    for _ in range(3):
        try:
            shutil.copyfile(source, target)
        except FileNotFoundError:
            time.sleep(0.02 * (source.name.endswith("_state")))
        else:
            return


def unpack(archive: Path, directory: Path) -> dict[str, Any]:
    """Only plain files, under the names and with the checksums of its manifest."""
    try:
        with tarfile.open(archive, "r:*") as contents:
            for member in (member for member in contents if member.isfile()):
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts:
                    raise Failure(f"the backup holds {member.name}, which leads out of it")
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                with (
                    contents.extractfile(member) or open(os.devnull, "rb") as source,
                    (directory / name).open("wb") as target,
                ):
                    shutil.copyfileobj(source, target)
        manifest = json.loads((directory / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise Failure("the backup was made by a later gpuops.slurm; upgrade the collection")
        for file, digest in manifest["files"].items():
            if _files.sha256(directory / file) != digest:
                raise Failure(f"the backup is damaged: {file} has another checksum")
    except (tarfile.TarError, EOFError, zlib.error, OSError, ValueError, KeyError, TypeError) as error:
        raise Failure(f"this is no whole backup of gpuops.slurm: {error}") from error
    return dict(manifest)


def note_surveys(host: Host, surveys: list[Mapping[str, Any]]) -> None:
    if PENDING.exists() and not host.check_mode:
        _files.replace(PENDING / SURVEYS, json.dumps(surveys).encode())


def restore(host: Host, parameters: Restore) -> dict[str, Any]:
    keeps_queue = _keeps_queue(parameters)
    if not host.intend("unpack the backup"):
        return {}
    _files.make_directories(STATE_DIRECTORY)
    with tempfile.TemporaryDirectory(prefix="unpacking-", dir=STATE_DIRECTORY) as scratch:
        (parts := Path(scratch, "parts")).mkdir(mode=0o700)
        manifest = unpack(Path(parameters["archive"]), parts)
        _check_fits(manifest, parts, parameters)
        for name in (STATE, *shared_state.LINKED) if keeps_queue else ():
            shutil.rmtree(parts / name, ignore_errors=True)
        _restore_ledger(parts / "usage" / LEDGER.name)
        for name, place in PLACES.items():
            for path in _walk(parts / name) if (parts / name).is_dir() else filter(Path.exists, [parts / name]):
                target = place / path.relative_to(parts / name)
                host.file(
                    target,
                    path.read_bytes(),
                    mode=0o644 if name == "nodes" and b'"overrides"' not in path.read_bytes() else 0o600,
                    secret=True,
                    save_original=False,
                )
        # No job may start between the look at the nodes and the restored controller.
        if _systemd.state(CONTROLLER).active:
            next_id = client.next_job_id()
            with shared_state.controllers_stopped(shared_state.layout(_files.read_text(Path("/etc/slurm/slurm.conf")))):
                (parts / NEXT_ID).write_text(str(next_id))
        elif (PENDING / NEXT_ID).exists():
            shutil.copy(PENDING / NEXT_ID, parts)
        shutil.rmtree(PENDING, ignore_errors=True)
        parts.rename(PENDING)
    return {"made": time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(manifest["time"]))}


def _keeps_queue(parameters: Restore) -> bool:
    """A new first head leaves the queue and the records as the backup controller has kept them."""
    state, runs = Path(parameters["state_directory"]), _systemd.state(CONTROLLER).active
    has_state, backup_is_in_charge = (
        (state / "job_state").exists(),
        parameters["has_two_heads"] and bool(shared_state.in_charge(state)),
    )
    if parameters["overwrite"] and backup_is_in_charge:
        raise Failure("the backup controller is in charge; stop it first, or leave gpuops_restore_overwrite out")
    if parameters["overwrite"]:
        return False
    if parameters["has_two_heads"] and not has_state:
        raise Failure(f"{state} holds no state. Mount it; or if it is lost too, add -e gpuops_restore_overwrite=true")
    is_new = parameters["has_two_heads"] and not runs and not (STATE_DIRECTORY / shared_state.LAST_GOOD).exists()
    if (runs or has_state) and not is_new:
        raise Failure(
            "this head has a queue of its own. If a restore was interrupted, run site; to go back to the backup, which "
            "ends the jobs that started since, add -e gpuops_restore_overwrite=true"
        )
    return is_new


def _restore_ledger(saved: Path) -> None:
    """Like the accounting database, it goes back to the time of the backup."""
    if saved.exists():
        attempt("systemctl", "stop", "gpuops-usage-ledger.timer", "gpuops-usage-ledger.service")
        shutil.rmtree(LEDGER.parent, ignore_errors=True)
        saved.parent.chmod(0o700)
        saved.parent.rename(LEDGER.parent)


def _check_fits(manifest: Mapping[str, Any], parts: Path, parameters: Restore) -> None:
    if manifest["cluster"].lower() != parameters["cluster"].lower():
        raise Failure(
            f"the backup is of the cluster {manifest['cluster']}, and gpuops_cluster_name is {parameters['cluster']}"
        )
    if releases.of(manifest["slurm_version"]) not in releases.accepted_by(releases.of(parameters["slurm_version"])):
        raise Failure(
            f"the backup is of Slurm {manifest['slurm_version']}, which {parameters['slurm_version']} cannot read"
        )
    if (parts / DATABASE).exists() and not parameters["accounting"]:
        raise Failure("the backup holds an accounting database; set gpuops_accounting_state=present")
