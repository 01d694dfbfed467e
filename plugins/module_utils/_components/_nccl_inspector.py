"""The NCCL Inspector library, in each root, and the directory that its dumps go to."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._shared.errors import Failure
from .._system import _elf, _files, _roots, _sources
from .._system._commands import attempt
from .._system._host import Component, Host
from .._system._packages import manager

HOME = Path("/usr/local/lib/gpuops/nccl-inspector")
LIBRARY = "libnccl-profiler-inspector.so"
INSTALLED = "installed.json"
NCCL_PACKAGES = ("libnccl2", "libnccl-dev")
TOKEN = ".gpuops-id"
PRUNE_TIMER = "gpuops-nccl-prune.timer"

Installed = dict[str, dict[str, Any]]  # by a source's identity: its directory, checksum and warnings


class Parameters(Component):
    roots: list[str]
    nccl_version: str | None
    dump_root: str
    token: str | None  # from keep_dumps, to check that this host sees the same directory


class Dumps(Component):
    dump_root: str
    required: bool  # fail, and do not only warn, if the directory cannot be made


def converge(host: Host, parameters: Parameters) -> None:
    present = parameters["state"] == "present"
    roots, library = _roots.every(parameters["roots"]), present and bool(parameters["sources"])
    if present and parameters["nccl_version"]:
        host.pinned_packages(dict.fromkeys(NCCL_PACKAGES, parameters["nccl_version"]))
    else:
        host.release_packages(NCCL_PACKAGES)
    if library:
        _install(host, parameters["sources"], roots)
    for root in roots:
        entries = ({**entry, "path": str(_roots.within(root, entry["path"]))} for entry in parameters["files"])
        host.files(entries, present=library or (present and root == Path("/")))
        if not library:
            host.remove_tree(_roots.within(root, HOME))
    if (
        present
        and parameters["token"]
        and _files.read_text(Path(parameters["dump_root"], TOKEN)) != parameters["token"]
    ):
        problem = (
            f"{parameters['dump_root']} is not the directory that other hosts have under that name, so reports would "
            "miss this host's ranks; set gpuops_nccl_dump_root to a shared directory"
        )
        if library:
            raise Failure(problem)
        host.warnings.append(problem)


def _install(host: Host, sources: list[_sources.Source], roots: list[Path]) -> None:
    installed: Installed = json.loads(_files.read(HOME / INSTALLED) or "{}")
    libraries: dict[str, bytes] = {}
    wanted: Installed = {}
    for source in sources:
        entry = installed.get(_sources.identity(source))
        path = HOME / entry["directory"] / LIBRARY if entry else None
        if entry and path and path.exists() and _files.sha256(path) == entry["sha256"]:
            content = path.read_bytes()
        elif host.check_mode:
            host.intend(f"install {_sources.name(source)}")
            continue
        else:
            content, entry = _fetch(source)
        if entry["directory"] in libraries:
            raise Failure(f"gpuops_nccl_inspector_libraries has two builds for {entry['directory']}; keep one")
        libraries[entry["directory"]], wanted[_sources.identity(source)] = content, entry
        host.warnings += entry["warnings"]
    if len(wanted) < len(sources):
        return
    for root in roots:
        _place(host, _roots.within(root, HOME / LIBRARY).parent, libraries)
    host.file(HOME / INSTALLED, json.dumps(wanted, indent=1) + "\n", save_original=False)


def _place(host: Host, home: Path, libraries: Mapping[str, bytes]) -> None:
    """Files are replaced and never rewritten, so running jobs keep the library that they have loaded."""
    for directory, content in libraries.items():
        host.file(_roots.within(home, f"/{directory}/{LIBRARY}"), content, save_original=False)
    host.symlink(home / LIBRARY, Path(next(iter(libraries)), LIBRARY))
    for path in home.glob("cuda*"):
        if path.name not in libraries:
            host.remove_tree(path)


def _fetch(source: _sources.Source) -> tuple[bytes, dict[str, Any]]:
    name = _sources.name(source)
    with tempfile.TemporaryDirectory() as scratch:
        path = _sources.obtain(source, Path(scratch))
        if path.read_bytes().startswith(manager.magic):
            # Unpacked, not installed: the package insists on one libnccl2, and jobs bring their own.
            manager.unpack(path, Path(scratch, "contents"))
            found = [item for item in Path(scratch).glob(f"contents/**/{LIBRARY}*") if not item.is_symlink()]
            if not found:
                raise Failure(f"the package {name} holds no {LIBRARY}")
            path = found[0]
        content = path.read_bytes()
        return content, {"sha256": _files.sha256(path), **examine(content, name)}


def examine(content: bytes, name: str) -> dict[str, Any]:
    library = _elf.read(content, name)
    if library.architecture != os.uname().machine:
        raise Failure(f"{name} was built for {library.architecture}, and this host is {os.uname().machine}")
    if not any(re.fullmatch(r"ncclProfiler_v\d+", symbol) for symbol in library.data):
        raise Failure(f"{name} is no NCCL profiler: it defines no ncclProfiler_v5 or later")
    known = attempt("ldconfig", "--print-cache").stdout.split()
    # Jobs bring the CUDA runtime, in their container or their Python packages.
    missing = [need for need in library.needs if need not in known and not need.startswith("libcuda")]
    if missing:
        raise Failure(f"{name} needs {', '.join(missing)}, which this host lacks; install that first")
    majors = [need.rpartition(".")[2] for need in library.needs if need.startswith("libcudart.so.")]
    old = (
        f"{name} is an Inspector from before NCCL 2.30.3. Those can hang or crash jobs, keep only a sample of the "
        "collectives, and record no sends and receives"
    )
    warnings = [] if b"NCCL_INSPECTOR_ENABLE_P2P" in content else [old]
    return {"directory": f"cuda{majors[0] if majors else ''}", "warnings": warnings}


def keep_dumps(host: Host, parameters: Dumps) -> dict[str, Any]:
    """On the one host that makes the dump root and prunes it. Dumps stay when the component goes."""
    present, root = parameters["state"] == "present", Path(parameters["dump_root"])
    if not present:
        host.disable(PRUNE_TIMER)
    host.files(parameters["files"], present=present)
    if not present:
        return {"token": None}
    try:
        # Sticky, so that nobody can remove or rename another's directory.
        if not root.is_dir() or root.stat().st_mode & 0o7777 != 0o1777:
            host.directory(root, mode=0o1777)
        if not (root / TOKEN).exists():
            host.file(root / TOKEN, os.urandom(16).hex() + "\n")
    except OSError as error:
        problem = f"root may not set up {root} ({error.strerror}); make it on the file server, with mode 1777"
        if parameters["required"]:
            raise Failure(problem) from error
        host.warnings.append(f"{problem}. Until then, jobs get no folder for Flight Recorder's dumps")
        return {"token": None}
    host.service(PRUNE_TIMER)
    return {"token": _files.read_text(root / TOKEN) or None}
