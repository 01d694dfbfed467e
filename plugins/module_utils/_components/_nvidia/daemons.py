"""The driver's two daemons: the persistence daemon, and Fabric Manager on boards with NVSwitches."""

from __future__ import annotations

import re
from pathlib import Path

from ..._system import _kernel, _systemd
from ..._system._commands import attempt
from ..._system._host import OUR_MARK, Host

PERSISTENCE, FABRIC_MANAGER = "nvidia-persistenced.service", "nvidia-fabricmanager.service"
FILES = PERSISTENCE_DROP_IN, MODULES_AT_BOOT = (
    Path(f"/etc/systemd/system/{PERSISTENCE}.d/gpuops.conf"),
    Path("/etc/modules-load.d/gpuops-nvlink.conf"),
)
HEADING = f"# {OUR_MARK.decode()}; edits are overwritten.\n"


def persistence_drop_in(unit_text: str) -> str | None:
    """Canonical's unit turns persistence mode off. The hooks need it to recognise a reset by the energy counter."""
    found = re.search(r"(?m)^(ExecStart=.*) --no-persistence-mode(.*)", unit_text)
    return f"{HEADING}[Service]\nExecStart=\n{found[1]} --persistence-mode{found[2]}\n" if found else None


def run_persistence_daemon(host: Host, *, ours: bool) -> None:
    drop_in = persistence_drop_in(attempt("systemctl", "cat", PERSISTENCE).stdout)
    host.file(PERSISTENCE_DROP_IN, drop_in, restarts=PERSISTENCE)
    if ours or drop_in or _systemd.state(PERSISTENCE).enabled:
        host.service(PERSISTENCE)


def run_fabric_manager(host: Host, package: str, subnet_manager: list[str], driver_version: str, *, ours: bool) -> None:
    """CUDA does not start without it. One that came with a provider's driver, and is switched off, stays off."""
    if not _systemd.exists(FABRIC_MANAGER):
        host.pinned_packages({package: driver_version})
    elif not ours and not _systemd.state(FABRIC_MANAGER).enabled:
        return
    # From HGX B200 on, it reaches the switches through InfiniBand management ports and a subnet manager.
    if subnet_manager:
        if not _systemd.state(FABRIC_MANAGER).active:
            host.packages(subnet_manager)
        host.file(MODULES_AT_BOOT, f"{HEADING}ib_umad\n")
        _kernel.load(host, "ib_umad")
    host.service(FABRIC_MANAGER)
