"""Upgrades the kernel that we hold back on GPU nodes, where the driver can follow it."""

from __future__ import annotations

import os
import re

from ..._shared.errors import Failure
from ..._system._commands import attempt
from ..._system._host import Host
from ..._system._packages import manager

PACKAGES = manager.kernel_metapackages


def upgrade(host: Host) -> None:
    ours = sorted(path.name for path in (host.state_directory / "holds").glob("*") if PACKAGES.fullmatch(path.name))
    if not ours or not (releases := manager.kernel_upgrades(ours)):
        return
    if not re.search(r"(?m)^nvidia.*: installed", attempt("dkms", "status").stdout):
        host.warnings.append(
            f"the kernel {releases[0]} is held back, because this driver is not built by DKMS and would have no module "
            "for it. Upgrade both as the driver's provider says, or set gpuops_driver_version"
        )
        return
    if not host.intend(f"install the kernel {', '.join(releases)}"):
        return
    extra = manager.installed_versions([manager.extra_modules_package(os.uname().release)])
    # The headers go first, so that a driver that does not build stops this before the kernel can be booted.
    manager.install([manager.kernel_build_packages(release, "")[0] for release in releases])
    manager.install([*ours, *(manager.extra_modules_package(release) for release in releases if extra)])
    manager.hold(ours)
    for release in releases:
        if attempt("modinfo", "-k", release, "nvidia").returncode:
            raise Failure(f"the driver has no module for the new kernel {release}; see `dkms status` before you reboot")
