"""Builds and installs our SPANK plugin. Slurm loads only a plugin that was built for its own release."""

from __future__ import annotations

import base64
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _apt, _files
from ._commands import run
from ._errors import Failure
from ._host import STATE_DIRECTORY, Host
from ._slurm import release as releases
from ._slurm.install import install as install_slurm

BUILDS = STATE_DIRECTORY / "builds"
PLUGIN = Path("/usr/local/lib/gpuops/spank_gpuops.so")
HEADERS_OF = {"slurm-wlm-basic-plugins": "libslurm-dev", "slurm-smd": "slurm-smd-dev"}
FLAGS = ("-std=gnu11", "-O2", "-Wall", "-Wextra", "-fPIC", "-shared", "-s", "-fstack-protector-strong")


def stored(names: Iterable[str]) -> dict[str, str]:
    """In base64, those of the builds that this host keeps."""
    found = {name: _files.read(BUILDS / f"{name}.so") for name in names}
    return {name: base64.b64encode(library).decode() for name, library in found.items() if library}


def build(host: Host, parameters: Mapping[str, Any]) -> dict[str, str | None]:
    name = parameters["name"]
    path = BUILDS / f"{name}.so"
    if parameters["library"]:
        host.file(path, base64.b64decode(parameters["library"]), save_original=False)
    elif not path.exists():
        host.packages(parameters["packages"])
        if not parameters["joined"]:
            install_slurm(host, parameters["slurm"])
        if host.intend(f"write {path}"):
            _files.replace(path, _compile(parameters))
    return {"library": stored([name]).get(name)}


def _sites_headers(prefix: Path, scratch: Path) -> Path:
    """Those of a packaged Slurm are unpacked, not installed."""
    if (prefix / "include/slurm/spank.h").exists():
        return prefix / "include"
    installed = _apt.installed_versions(HEADERS_OF)
    if prefix != Path("/usr") or not installed:
        raise Failure(f"{prefix}/include/slurm/spank.h is missing, and the SPANK plugin cannot be built without it")
    base, version = installed.popitem()
    run("dpkg-deb", "--extract", str(_apt.download(HEADERS_OF[base], version, scratch)), str(scratch))
    return scratch / "usr/include"


def _compile(parameters: Mapping[str, Any]) -> bytes:
    sources, release = parameters["sources"], releases.of(parameters["slurm"]["version"])
    with tempfile.TemporaryDirectory() as scratch:
        joined = parameters["joined"]
        headers = [f"-I{_sites_headers(Path(joined['prefix']), Path(scratch))}"] if joined else []
        for name, text in sources.items():
            Path(scratch, name).write_text(text)
        expected = (f"-DEXPECTED_MAJOR={release[0]}", f"-DEXPECTED_MINOR={release[1]}")
        units = (f"{scratch}/{name}" for name in sources if name.endswith(".c"))
        run("gcc", *FLAGS, *headers, *expected, f"-ffile-prefix-map={scratch}=.", "-o", f"{scratch}/plugin.so", *units)
        return Path(scratch, "plugin.so").read_bytes()


def install(host: Host, parameters: Mapping[str, Any]) -> None:
    if parameters["state"] == "absent":
        host.file(PLUGIN, None, save_original=False)
    elif parameters["library"]:
        # Replaced, not rewritten, so running steps keep the one that they have loaded.
        host.file(PLUGIN, base64.b64decode(parameters["library"]), save_original=False)
    else:
        host.intend(f"write {PLUGIN}")  # only in check mode, where nothing was built
