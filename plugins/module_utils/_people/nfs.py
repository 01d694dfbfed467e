"""Shared directories over NFS. Nothing that is in use is unmounted or remounted."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import _files, _systemd
from .._commands import attempt, complaint, run
from .._errors import Failure
from .._host import Host

EXPORTS = Path("/etc/exports.d/gpuops.exports")
SERVER = "nfs-server.service"


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    if parameters["side"] == "server":
        _export(host, parameters)
        return
    wanted = [mount for mount in parameters["mounts"] if mount["state"] == "present"]
    for mount in wanted:
        refuse_to_hide(mount)
    host.packages(parameters["packages"] if wanted else [])
    for mount in parameters["mounts"]:
        _mount(host, mount)


def _export(host: Host, parameters: Mapping[str, Any]) -> None:
    if exports := _files.unless_blank(parameters["exports"]):
        host.packages(parameters["packages"])
        for path in (path for path in map(Path, parameters["directories"]) if not path.is_dir()):
            host.directory(path)
    host.file(EXPORTS, exports, restarts="exports")
    if exports:
        host.service(SERVER)
    if host.restart_owed("exports") and host.intend("reread the exports"):
        run("exportfs", "-ra")
    host.restarted("exports")


def refuse_to_hide(mount: Mapping[str, Any]) -> None:
    """Under /home there is often the key with which Ansible logs in."""
    path = Path(mount["path"])
    if (
        not mount["hide_local"]
        and not os.path.ismount(path)
        and (found := sorted(item.name for item in path.glob("*")))
    ):
        raise Failure(
            f"mounting {path} would hide {', '.join(found[:5])}. Copy what is needed to the server, SSH keys too, "
            "and then set hide_local for this share"
        )


def _mount(host: Host, mount: Mapping[str, Any]) -> None:
    unit = run("systemd-escape", "--path", "--suffix=mount", mount["path"]).strip()
    path = Path("/etc/systemd/system", unit)
    before = _files.read_text(path)
    if mount["state"] == "absent":
        if before and host.intend(f"unmount {mount['path']}"):
            # Not by systemctl, which would also stop what depends on it.
            if os.path.ismount(mount["path"]) and (result := attempt("umount", mount["path"])).returncode:
                raise Failure(f"{mount['path']} stays mounted: {complaint(result)}")
            run("systemctl", "disable", unit)
        host.files([{"path": str(path)}], present=False)
        return
    if not before and os.path.ismount(mount["path"]):
        raise Failure(f"{mount['path']} is mounted by other means; take it out of gpuops_nfs_shares, or unmount it")
    host.files([{"path": str(path), "content": mount["unit"]}])
    if before not in ("", mount["unit"]) and _systemd.state(unit).active:
        host.warnings.append(f"{mount['path']} is in use; its new settings hold from the next boot")
    host.service(unit)
