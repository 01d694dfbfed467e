"""Shared directories over NFS. Nothing that is in use is unmounted or remounted."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import attempt, complaint, run
from ..._system._host import Host
from .._slurm.install import CONFIGURATION
from .._slurm.shared_state import UNIT as CONTROLLER
from .._slurm.shared_state import layout

EXPORTS = Path("/etc/exports.d/gpuops.exports")
HEADING = "# Managed by gpuops.slurm; edits are overwritten.\n"
# systemd tries a mount only once, and after a power cut a node can be up before its server.
RETRY = f"""{HEADING}[Unit]
Description=Try a shared directory again that is not mounted

[Timer]
Unit={{unit}}
OnActiveSec=20
OnUnitInactiveSec=20
AccuracySec=5

[Install]
WantedBy=timers.target
"""
SERVER = "nfs-server.service"


class Server(TypedDict):
    packages: list[str]
    shares: list[Mapping[str, Any]]
    clients: dict[str, str]  # addresses by host
    unmounted: list[str]  # the hosts that have unmounted the absent shares


class Client(TypedDict):
    packages: list[str]
    mounts: list[Mapping[str, Any]]


def mount_shares(host: Host, parameters: Client) -> None:
    wanted = [mount for mount in parameters["mounts"] if mount["state"] == "present"]
    for mount in wanted:
        refuse_to_hide(mount)
    host.packages(parameters["packages"] if wanted else [])
    for mount in parameters["mounts"]:
        _mount(host, mount)


def exports_text(
    before: str, shares: Sequence[Mapping[str, Any]], clients: Mapping[str, str], unmounted: Collection[str]
) -> str | None:
    """A host keeps an export until it has unmounted it; otherwise its jobs would get stale file handles."""
    absent = {share["path"] for share in shares if share["state"] == "absent"}
    known, released = set(clients.values()), {address for name, address in clients.items() if name in unmounted}
    lines = {}
    for path, options, addresses in re.findall(r"(?m)^(/\S+) -(\S+) (.*)", before):
        if left := known.intersection(addresses.split()) - (released if path in absent else set()):
            lines[path] = f"{path} -{options} {' '.join(sorted(left))}\n"
    for share in (share for share in shares if share["state"] == "present"):
        lines[share["path"]] = f"{share['path']} -{share['export_options']} {' '.join(sorted(known))}\n"
    return HEADING + "".join(lines[path] for path in sorted(lines)) if lines else None


def export_shares(host: Host, parameters: Server) -> None:
    shares = parameters["shares"]
    if exports := exports_text(_files.read_text(EXPORTS), shares, parameters["clients"], parameters["unmounted"]):
        host.packages(parameters["packages"])
    for share in shares:
        if share["state"] == "present" and not Path(share["path"]).is_dir():
            host.directory(Path(share["path"]))
        elif share["state"] == "absent" and parameters["unmounted"] and f"\n{share['path']} " in (exports or ""):
            host.warnings.append(f"{share['path']} stays exported to the hosts that no run has unmounted it on")
    host.file(EXPORTS, exports, restarts="exports")
    if exports:
        host.service(SERVER)
    if host.restart_owed("exports") and host.intend("reread the exports"):
        run("exportfs", "-ra")
    host.restarted("exports")


def _mounted(path: str | Path) -> bool:
    """From the kernel's table, since asking the directory fails or hangs when its server does."""
    return any(line.split()[4] == str(path) for line in _files.read_text(Path("/proc/self/mountinfo")).splitlines())


def refuse_to_hide(mount: Mapping[str, Any]) -> None:
    """Under /home there is often the key with which Ansible logs in."""
    path = Path(mount["path"])
    if not mount["hide_local"] and not _mounted(path) and (found := sorted(item.name for item in path.glob("*"))):
        raise Failure(
            f"mounting {path} would hide {', '.join(found[:5])}. Copy what is needed to the server, SSH keys too, "
            "and then set hide_local for this share"
        )


def _mount(host: Host, mount: Mapping[str, Any]) -> None:
    unit = run("systemd-escape", "--path", "--suffix=mount", mount["path"]).strip()
    path = Path("/etc/systemd/system", unit)
    before = _files.read_text(path)
    timer = path.with_name(f"gpuops-retry-{path.stem}.timer")
    if mount["state"] == "absent":
        state = layout(_files.read_text(CONFIGURATION / "slurm.conf")).state
        if before and state.is_relative_to(mount["path"]) and _systemd.state(CONTROLLER).active:
            raise Failure(f"{mount['path']} holds the controller's state; change StateSaveLocation in an earlier run")
        host.disable(timer.name)
        host.files([{"path": str(timer)}], present=False)
        if before and host.intend(f"unmount {mount['path']}"):
            # Not by systemctl, which would also stop what depends on it.
            if _mounted(mount["path"]) and (result := attempt("umount", mount["path"])).returncode:
                raise Failure(f"{mount['path']} stays mounted: {complaint(result)}")
            run("systemctl", "disable", unit)
        host.files([{"path": str(path)}], present=False)
        return
    if not before and _mounted(mount["path"]):
        raise Failure(f"{mount['path']} is mounted by other means; take it out of gpuops_nfs_shares, or unmount it")
    host.files([{"path": str(path), "content": mount["unit"]}])
    if before not in ("", mount["unit"]) and _systemd.state(unit).active:
        host.warnings.append(f"{mount['path']} is in use; its new settings hold from the next boot")
    host.service(unit)
    host.file(timer, RETRY.format(unit=unit), restarts=timer.name)
    host.service(timer.name)
