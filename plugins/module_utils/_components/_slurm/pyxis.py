"""pyxis, the plugin through which Slurm uses enroot. Slurm loads only one that was built for its own release."""

from __future__ import annotations

import functools
import tempfile
from pathlib import Path

from ..._shared.errors import Failure
from ..._system import _elf, _sources, _systemd
from ..._system._host import Component, Host
from ..._system._packages import manager
from . import release as releases
from .plugstack import PYXIS_CONF

PYXIS = "spank_pyxis.so"


class Parameters(Component):
    slurm_version: str


def converge(host: Host, parameters: Parameters) -> None:
    if parameters["state"] == "absent":
        host.file(PYXIS_CONF, None)
        return
    before = len(host.changes)
    host.packages(parameters["packages"])
    # Slurm's daemons look for the PMIx library only when they start.
    for unit in ("slurmctld.service", "slurmd.service") if len(host.changes) > before else ():
        if _systemd.state(unit).active:
            host.owe_restart(unit)
    install(host, parameters["sources"], releases.of(parameters["slurm_version"]))


def check_sources(sources: list[_sources.Source], release: releases.Release) -> None:
    """Changes nothing."""
    for source in sources:
        with tempfile.TemporaryDirectory() as scratch:
            _check_package(release, _sources.obtain(source, Path(scratch)))


def _check_package(release: releases.Release, package: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        manager.unpack(package, Path(scratch))
        for library in Path(scratch).rglob(PYXIS):
            _check_release(library, release)


def install(host: Host, sources: list[_sources.Source], release: releases.Release) -> None:
    names = _sources.install_packages(host, sources, functools.partial(_check_package, release))
    if host.check_mode and len(names) < len(sources):
        if not PYXIS_CONF.exists():  # what it will say depends on the package
            host.intend(f"write {PYXIS_CONF}")
        return
    library = next((path for path in manager.files_of(names) if path.name == PYXIS), None)
    try:
        if not library:
            raise Failure(f"{', '.join(names)}, from gpuops_pyxis_packages, holds no {PYXIS}")
        _check_release(library, release)
    except (Failure, OSError):
        host.file(PYXIS_CONF, None)
        raise
    host.file(PYXIS_CONF, f"# Managed by gpuops.slurm; edits are overwritten.\nrequired {library}\n")


def _check_release(library: Path, release: releases.Release) -> None:
    version = _elf.read(library.read_bytes(), library.name).data.get("plugin_version", b"")
    built_for = (version[2], version[1]) if len(version) == 4 else None
    if built_for != release:
        raise Failure(
            f"this pyxis was built for Slurm {releases.name(built_for) if built_for else '(unknown)'}, and the host "
            f"has {releases.name(release)}; rebuild it, and name the new package in gpuops_pyxis_packages"
        )
