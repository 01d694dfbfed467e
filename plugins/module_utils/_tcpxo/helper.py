"""The kernel module import-helper."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import _apt, _files, _sources
from .._commands import attempt, complaint
from .._errors import Failure
from .._host import Host

MODULE, PACKAGE = "import-helper", "dmabuf-import-helper"
DEVICE = Path("/dev/dmabuf_import_helper")
SOURCE_LIST = Path("/etc/apt/sources.list.d/gpuops-tcpxo.list")
TRANSPORT = "apt-transport-artifact-registry"


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    host.file(SOURCE_LIST, None)  # of a run that was killed
    known = not attempt("modprobe", "--dry-run", MODULE).returncode
    if parameters["sources"] or not known:
        host.packages([f"{parameters['headers_prefix']}{os.uname().release}"])
    if parameters["sources"]:
        _sources.install_packages(host, parameters["sources"])
    elif not known and host.intend(f"install {PACKAGE}"):
        _install(host, parameters["apt_source"], parameters["helper_version"])
    if not DEVICE.exists() and host.intend(f"load {MODULE}"):
        result = attempt("modprobe", MODULE)
        if result.returncode:
            raise Failure(
                f"{MODULE} does not load: {complaint(result)}\nSee `dkms status`. From Linux 6.17 on its source needs "
                "a patch; name a patched package in gpuops_tcpxo_helper_packages."
            )


def _install(host: Host, apt_source: str, version: str) -> None:
    """The repository is unsigned, so apt knows it only for as long as this takes."""
    try:
        if " ar+" in apt_source:
            host.packages([TRANSPORT])
        _files.replace(SOURCE_LIST, apt_source.encode())
        if problem := _apt.refresh_only(SOURCE_LIST):
            raise Failure(problem)
        _apt.install(_apt.pinned({PACKAGE: version}), "--reinstall")
    except Failure as failure:
        raise Failure(f"{failure}\nOr name the package {PACKAGE} in gpuops_tcpxo_helper_packages.") from failure
    finally:
        SOURCE_LIST.unlink(missing_ok=True)
    host.hold([PACKAGE])
