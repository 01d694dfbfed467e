"""enroot, and the pyxis plugin through which Slurm uses it."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _elf, _files, _sources, _systemd
from ._commands import attempt, run
from ._errors import Failure
from ._host import Host
from ._slurm import release as releases
from ._slurm.plugstack import PYXIS_CONF

EXTRA_HOOKS = ("50-slurm-pmi.sh", "50-slurm-pytorch.sh")
NAMESPACES_RESTRICTED = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
PROFILE = Path("/etc/apparmor.d/gpuops-enroot")
NOT_LOCAL_DISK = ("nfs", "tmpfs", "ramfs", "lustre", "gpfs", "cifs", "smb", "ceph", "beegfs", "fuse", "weka")
PYXIS = "spank_pyxis.so"


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    present, root = parameters["state"] == "present", Path(parameters["root"])
    if present:
        _require_local_disk(root)
        _sources.install_packages(host, parameters["sources"])
        host.directory(root)
    host.files(parameters["files"], present=present)
    for hook in EXTRA_HOOKS:
        link = Path("/etc/enroot/hooks.d", hook)
        if link.is_symlink() or not link.exists():  # a copy is the site's own
            host.symlink(link, Path("/usr/share/enroot/hooks.d", hook) if present else None)
    _allow_user_namespaces(host, parameters["apparmor_profile"] if present else None)


def _require_local_disk(root: Path) -> None:
    existing = next(path for path in (root, *root.parents) if path.exists())
    kind = run("stat", "--file-system", "--format=%T", str(existing)).strip()
    if kind.startswith(NOT_LOCAL_DISK) and not attempt("findmnt", "--types=overlay", f"--target={existing}").stdout:
        raise Failure(f"{root} is on {kind}, and unpacked images need a local disk; set gpuops_enroot_root")


def _allow_user_namespaces(host: Host, profile: str | None) -> None:
    """For enroot alone, where AppArmor forbids them, as on Ubuntu 24.04."""
    if profile and _files.read_text(NAMESPACES_RESTRICTED).strip() == "1":
        host.file(PROFILE, profile, restarts="apparmor")
        if host.restart_owed("apparmor") and host.intend(f"load {PROFILE}"):
            run("apparmor_parser", "--replace", str(PROFILE))
        host.restarted("apparmor")
    elif not profile and PROFILE.exists():
        if not host.check_mode:
            attempt("apparmor_parser", "--remove", str(PROFILE))
        host.file(PROFILE, None)


def converge_pyxis(host: Host, parameters: Mapping[str, Any]) -> None:
    if parameters["state"] == "absent":
        host.file(PYXIS_CONF, None)
        return
    release = releases.of(parameters["slurm_version"])

    def check_package(package: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            run("dpkg-deb", "--extract", str(package), scratch)
            for library in Path(scratch).rglob(PYXIS):
                _check_release(library, release)

    before = len(host.changes)
    host.packages(parameters["packages"])
    # Slurm's daemons look for the PMIx library only when they start.
    for unit in ("slurmctld.service", "slurmd.service") if len(host.changes) > before else ():
        if _systemd.state(unit).active:
            host.owe_restart(unit)
    names = _sources.install_packages(host, parameters["sources"], check_package)
    if host.check_mode and len(names) < len(parameters["sources"]):
        if not PYXIS_CONF.exists():  # what it will say depends on the package
            host.intend(f"write {PYXIS_CONF}")
        return
    listed = run("dpkg-query", "--listfiles", *names).splitlines()
    library = next((Path(name) for name in listed if name.endswith(f"/{PYXIS}")), None)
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
