"""The running kernel: what it takes to build a module for it, and its optional modules."""

from __future__ import annotations

import os
from pathlib import Path

from .._shared.errors import Failure
from . import _files
from ._commands import attempt, complaint
from ._host import Host
from ._packages import manager


def own_build_packages() -> list[str]:
    release = os.uname().release
    return manager.kernel_build_packages(release, _files.read_text(Path(f"/boot/config-{release}")))


def load(host: Host, module: str) -> None:
    if Path("/sys/module", module).exists() or not host.intend(f"load {module}"):
        return
    if attempt("modprobe", "--dry-run", module).returncode:
        # Ubuntu's cloud images come without most drivers.
        host.packages([manager.extra_modules_package(os.uname().release)])
    if (result := attempt("modprobe", module)).returncode:
        raise Failure(f"the kernel module {module} does not load: {complaint(result)}")
