"""Finds a Slurm that someone else set up, and reads its configuration."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypedDict

from ..._shared.errors import Failure
from ..._system import _commands, _files
from ..._system._commands import SYSTEM_PATH, attempt, run
from . import client
from .install import FETCHED

DAEMONS = ("slurmctld", "slurmd", "sackd")
OURS = "gpuops.conf"
OUR_PLUGSTACK = Path("/etc/gpuops/plugstack.conf")
MAX_INCLUDE_DEPTH = 8
INCLUDE = re.compile(r"^[ \t]*include[ \t]+(\S+).*$", re.IGNORECASE | re.MULTILINE)


class Location(TypedDict, total=False):
    """Where that Slurm is, or else the `problem`."""

    prefix: str
    version: str
    conf: str
    fetched: bool  # from a configless controller
    gres: str
    problem: str


class Site(TypedDict):
    slurm_conf: str
    plugstack: str
    nodes: list[str]
    partitions: str


def _daemons() -> Iterator[tuple[Path, str | None]]:
    """Each one's prefix, and the file that it was told to read. Anyone can give a process such a name."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            program = Path(os.readlink(process / "exe").removesuffix(" (deleted)"))
            if program.name in DAEMONS and _is_systems(process):
                arguments = re.search(r"\0-f\0?(/[^\0]+)", _files.read_text(process / "cmdline"))
                variable = re.search(r"(?:^|\0)SLURM_CONF=(/[^\0]+)", _files.read_text(process / "environ"))
                told = arguments or variable
                yield program.parent.parent, told[1] if told else None


def _is_systems(process: Path) -> bool:
    uid = re.search(r"^Uid:\s+(\d+)", _files.read_text(process / "status"), re.MULTILINE)
    return uid is not None and int(uid[1]) in (0, (_files.ids("slurm") or (0,))[0])


def _by_login_shell() -> tuple[Path | None, str | None]:
    """Sites put Slurm on the path in /etc/profile.d."""
    said = attempt("bash", "--login", "-c", 'echo; echo "P=$(command -v scontrol)"; echo "C=$SLURM_CONF"').stdout
    found = dict(re.findall(r"^([PC])=(/.+)", said, re.MULTILINE))
    program = found.get("P") or shutil.which("scontrol", path=SYSTEM_PATH)
    return Path(program).resolve().parent.parent if program else None, found.get("C")


def locate(hints: Mapping[str, str | None]) -> Location:
    prefix, conf = next(_daemons(), None) or _by_login_shell()
    prefix, conf = Path(hints["prefix"]) if hints["prefix"] else prefix, hints["conf"] or conf
    if not prefix or not (prefix / "bin/scontrol").exists():
        return {"problem": "no Slurm was found"}
    env = {"SLURM_CONF": conf} if conf else {}
    version = re.search(r"\d\d\.\d\d\.\S+", attempt(f"{prefix}/bin/sinfo", "--version", env=env, timeout=20).stdout)
    usual = (Path("/etc/slurm/slurm.conf"), Path("/etc/slurm-llnl/slurm.conf"), prefix / "etc/slurm.conf", FETCHED)
    path = Path(conf) if conf else _built_in(prefix) or next((path for path in usual if path.exists()), None)
    if not version or not path or not path.exists():
        return {"problem": f"the Slurm in {prefix} has no slurm.conf where it was looked for"}
    fetched = path.resolve().parent.name == "conf-cache" or path.parent == FETCHED.parent
    return {
        "prefix": str(prefix),
        "version": version[0],
        "conf": str(path),
        "fetched": fetched,
        "gres": _files.sendable(with_includes(path.with_name("gres.conf"))),
    }


def _built_in(prefix: Path) -> Path | None:
    """The commands' own default, which they name if it is there."""
    for library in prefix.glob("lib*/**/libslurmfull.so") if prefix != Path("/usr") else ():
        for name in re.findall(rb"\0(/[\w./-]+/slurm\.conf)\0", library.read_bytes()):
            if (path := Path(os.fsdecode(name))).exists() and path != FETCHED:
                return path
    return None


def with_includes(path: Path, depth: int = 0, *, with_ours: bool = False) -> str:
    """A file's text with that of the files that it includes. By default, the files that we added are left out."""
    if depth > MAX_INCLUDE_DEPTH:
        raise Failure(f"{path} is included more than {MAX_INCLUDE_DEPTH} levels deep")
    text = _files.read_text(path)
    cluster = re.search(r"(?im)^\s*ClusterName\s*=\s*(\S+)", text)

    def included(match: re.Match[str]) -> str:
        name = match[1].replace("%c", cluster[1].lower() if cluster else "%c")
        left_out = name in (OURS, str(OUR_PLUGSTACK)) and not with_ours
        names = [] if left_out else sorted(glob.glob(str(path.parent / name)))
        return "\n".join(with_includes(Path(its), depth + 1, with_ours=with_ours) for its in names)

    return INCLUDE.sub(included, text)


def configuration(location: Location, *, with_ours: bool = False) -> Site:
    _commands.use_slurm(location)
    if silent := client.controller_problem():
        raise Failure(f"Slurm's controller must be running for settings to be added, and it does not answer: {silent}")
    conf = Path(location["conf"])
    return {
        "slurm_conf": _files.sendable(with_includes(conf, with_ours=with_ours)),
        "plugstack": _files.sendable(with_includes(conf.with_name("plugstack.conf"), with_ours=with_ours)),
        "nodes": list(client.nodes()),
        "partitions": run("scontrol", "--all", "--oneliner", "show", "partition"),
    }
