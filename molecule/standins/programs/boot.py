"""What happens in a lab node before systemd starts."""

from __future__ import annotations

import os
import socket
import subprocess
from pathlib import Path
from typing import NoReturn

from .. import description, faults, kernel, preinstalled

FIRST_BOOT_DONE = Path("/etc/lab-booted")


def main(_: list[str]) -> NoReturn:
    os.umask(0o022)
    _unlock_cgroups()
    node = description.load()
    faults.forget_at_boot(node)
    description.save(node)
    if not FIRST_BOOT_DONE.exists():
        # As Debian's installer leaves it: the host's own name is a loopback address.
        Path("/etc/hosts").write_text(f"127.0.0.1\tlocalhost\n127.0.1.1\t{socket.gethostname()}\n::1\tlocalhost\n")
        key = "/etc/ssh/ssh_host_ed25519_key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        preinstalled.install(node)
        FIRST_BOOT_DONE.touch()
    kernel.boot(node)
    os.execv("/sbin/init", ["/sbin/init"])


def _unlock_cgroups() -> None:
    """These mounts are the container's own subtree, which systemd and Slurm must be able to write."""
    for line in Path("/proc/self/mounts").read_text().splitlines():
        mount_point = line.split()[1]
        if mount_point.startswith("/sys/fs/cgroup"):
            subprocess.run(["mount", "-o", "remount,bind,rw", mount_point], check=True)
