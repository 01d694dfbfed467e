"""Builds and installs our SPANK plugin. Slurm loads only a plugin that was built for its own release."""

from __future__ import annotations

import base64
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypedDict

from .._shared.errors import Failure
from .._system import _files
from .._system._commands import run
from .._system._host import STATE_DIRECTORY, Host
from .._system._packages import manager
from ._slurm import release as releases
from ._slurm.install import Installation
from ._slurm.install import install as install_slurm

BUILDS = STATE_DIRECTORY / "builds"
PLUGIN = Path("/usr/local/lib/gpuops/spank_gpuops.so")
FLAGS = ("-std=gnu11", "-O2", "-Wall", "-Wextra", "-fPIC", "-shared", "-s", "-fstack-protector-strong")


class Parameters(TypedDict):
    name: str
    sources: dict[str, str]
    packages: list[str]
    slurm: Installation
    prefix: str | None  # of a Slurm that the site installed, whose own headers are used
    headers_of: dict[str, str]  # the package with the headers, by Slurm's base package
    library: str | None  # another host's build to keep, in base64


class Plugin(TypedDict):
    state: str
    library: str | None


def stored(names: Iterable[str]) -> dict[str, str]:
    """In base64, those of the builds that this host keeps."""
    found = {name: _files.read(BUILDS / f"{name}.so") for name in names}
    return {name: base64.b64encode(library).decode() for name, library in found.items() if library}


def build(host: Host, parameters: Parameters) -> dict[str, str | None]:
    name = parameters["name"]
    path = BUILDS / f"{name}.so"
    if parameters["library"]:
        host.file(path, base64.b64decode(parameters["library"]), save_original=False)
    elif not path.exists():
        host.packages(parameters["packages"])
        if not parameters["prefix"]:
            install_slurm(host, parameters["slurm"])
        if host.intend(f"write {path}"):
            _files.replace(path, _compile(parameters))
    return {"library": stored([name]).get(name)}


def _sites_headers(prefix: Path, headers_of: Mapping[str, str], scratch: Path) -> Path:
    """Those of a packaged Slurm are unpacked, not installed."""
    if (prefix / "include/slurm/spank.h").exists():
        return prefix / "include"
    installed = manager.installed_versions(headers_of)
    if prefix != Path("/usr") or not installed:
        raise Failure(f"{prefix}/include/slurm/spank.h is missing, and the SPANK plugin cannot be built without it")
    base, version = installed.popitem()
    manager.unpack(manager.download(headers_of[base], version, scratch), scratch)
    return scratch / "usr/include"


def _compile(parameters: Parameters) -> bytes:
    sources, release = parameters["sources"], releases.of(parameters["slurm"]["version"])
    with tempfile.TemporaryDirectory() as scratch:
        prefix = parameters["prefix"]
        headers = [f"-I{_sites_headers(Path(prefix), parameters['headers_of'], Path(scratch))}"] if prefix else []
        for name, text in sources.items():
            Path(scratch, name).write_text(text)
        expected = (f"-DEXPECTED_MAJOR={release[0]}", f"-DEXPECTED_MINOR={release[1]}")
        units = (f"{scratch}/{name}" for name in sources if name.endswith(".c"))
        run("gcc", *FLAGS, *headers, *expected, f"-ffile-prefix-map={scratch}=.", "-o", f"{scratch}/plugin.so", *units)
        return Path(scratch, "plugin.so").read_bytes()


def install(host: Host, parameters: Plugin) -> None:
    if parameters["state"] == "absent":
        host.file(PLUGIN, None, save_original=False)
    elif parameters["library"]:
        # Replaced, not rewritten, so running steps keep the one that they have loaded.
        host.file(PLUGIN, base64.b64decode(parameters["library"]), save_original=False)
    else:
        host.intend(f"write {PLUGIN}")  # only in check mode, where nothing was built
