"""enroot, with which jobs run in containers."""

from __future__ import annotations

import os
from pathlib import Path

from .._shared.errors import Failure
from .._system import _files, _sources
from .._system._commands import attempt, run
from .._system._host import Component, Host

EXTRA_HOOKS = ("50-slurm-pmi.sh", "50-slurm-pytorch.sh")
NAMESPACES_RESTRICTED = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
PROFILE = Path("/etc/apparmor.d/gpuops-enroot")
PACKAGES_PROFILE = Path("/etc/apparmor.d/enroot")
LOADED_PROFILES = Path("/sys/kernel/security/apparmor/profiles")
# What the package enroot+caps gives these two. Without it, only root can import an image from a registry.
IMPORT_HELPERS = {
    "/usr/bin/enroot-mksquashovlfs": "cap_sys_admin+pe",
    "/usr/bin/enroot-aufs2ovlfs": "cap_sys_admin,cap_mknod+pe",
}
NOT_LOCAL_DISK = ("tmpfs", "ramfs", *_files.NETWORK_FILE_SYSTEMS)


class Parameters(Component):
    root: str
    runs_jobs: bool
    imports: bool
    apparmor_profile: str


def converge(host: Host, parameters: Parameters) -> None:
    present, root = parameters["state"] == "present", Path(parameters["root"])
    if present and parameters["runs_jobs"]:
        _require_local_disk(root)
    if present:
        _sources.install_packages(host, parameters["sources"])
    _allow_imports(host, parameters["packages"], allowed=present and parameters["imports"])
    _allow_user_namespaces(host, parameters["apparmor_profile"] if present else None)
    if not parameters["runs_jobs"]:
        return
    if present:
        host.directory(root)
    host.files(parameters["files"], present=present)
    for hook in EXTRA_HOOKS:
        link = Path("/etc/enroot/hooks.d", hook)
        if link.is_symlink() or not link.exists():  # a copy is the site's own
            host.symlink(link, Path("/usr/share/enroot/hooks.d", hook) if present else None)


def _allow_imports(host: Host, packages: list[str], *, allowed: bool) -> None:
    """The note tells our capabilities from those of enroot+caps, which stay."""
    note = host.state_directory / "enroot-capabilities"
    if not allowed and not note.exists():
        return
    for helper, capabilities in IMPORT_HELPERS.items():
        if os.path.exists(helper) and ("security.capability" in os.listxattr(helper)) != allowed:
            host.packages(packages)
            if host.intend(f"{'grant' if allowed else 'revoke'} the capabilities of {helper}"):
                _files.replace(note, b"")
                run("setcap", capabilities if allowed else "-r", helper)
    if not allowed:
        host.file(note, None, save_original=False)


def _require_local_disk(root: Path) -> None:
    existing = next(path for path in (root, *root.parents) if path.exists())
    kind = _files.file_system(root)
    if kind.startswith(NOT_LOCAL_DISK) and not attempt("findmnt", "--types=overlay", f"--target={existing}").stdout:
        raise Failure(f"{root} is on {kind}, and unpacked images need a local disk; set gpuops_enroot_root")


def _allow_user_namespaces(host: Host, profile: str | None) -> None:
    """For enroot alone, where AppArmor forbids them, as on Ubuntu 24.04."""
    needed = bool(profile) and _files.read_text(NAMESPACES_RESTRICTED).strip() == "1"
    # Where two profiles attach to one program, AppArmor applies neither.
    if needed and not PACKAGES_PROFILE.exists():
        host.file(PROFILE, profile, restarts="apparmor")
        if host.restart_owed("apparmor") and host.intend(f"load {PROFILE}"):
            run("apparmor_parser", "--replace", str(PROFILE))
        host.restarted("apparmor")
        return
    if needed and "enroot" not in _files.value(LOADED_PROFILES).split() and host.intend(f"load {PACKAGES_PROFILE}"):
        run("apparmor_parser", "--replace", str(PACKAGES_PROFILE))
    if PROFILE.exists():
        if not host.check_mode:
            attempt("apparmor_parser", "--remove", str(PROFILE))
        host.file(PROFILE, None)
