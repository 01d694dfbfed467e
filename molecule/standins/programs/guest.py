"""Runs in a lab container: boots a copy of its files on Debian's own kernel, in QEMU, at the container's address."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path
from typing import Any, NoReturn

DISK = Path("/etc/lab/disk")
COPIED_VOLUMES = ("/opt/standins", "/opt/standins-built", "/etc/resolv.conf")
MEMORY = "4G"


def run(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def shown(*what: str) -> Any:
    return json.loads(run("ip", "-json", "-4", *what))[0]


def make_disk() -> None:
    for path in ("/", *COPIED_VOLUMES):
        run("mount", "--bind", "--make-private", path, f"/mnt{path}")
    shutil.copytree(DISK.parent, f"/mnt{DISK.parent}", dirs_exist_ok=True)
    Path("/mnt/etc/hostname").write_text(f"{socket.gethostname()}\n")
    Path("/mnt/etc/fstab").write_text("/dev/vda / ext4 defaults 0 0\n")
    run("mount", "-t", "tmpfs", "hidden", "/mnt/run")  # or systemd would find podman's mark, and act as in a container
    run("mke2fs", "-q", "-t", "ext4", "-d", "/mnt", str(DISK), "12G")


def hand_over_the_network() -> str:
    """Returns the kernel's ip= parameter."""
    address, gateway = shown("address", "show", "eth0")["addr_info"][0]["local"], shown("route")["gateway"]
    run("ip", "address", "flush", "eth0")
    run("ip", "tuntap", "add", "tap0", "mode", "tap")
    run("ip", "link", "add", "bridge0", "up", "type", "bridge")
    for port in ("eth0", "tap0"):
        run("ip", "link", "set", port, "up", "master", "bridge0")
    return f"{address}::{gateway}:255.255.255.0:{socket.gethostname()}:eth0:off"


def main(_: list[str]) -> NoReturn:
    if not DISK.exists():
        make_disk()
    mtu, network = shown("link", "show", "eth0")["mtu"], hand_over_the_network()
    mac = f"02:01:{socket.inet_aton(network.partition(':')[0]).hex(':')}"
    boot = f"root=/dev/vda rw console=ttyS0 quiet mitigations=off net.ifnames=0 ip={network}"
    options = {
        # Emulated, since a lab's host is often a virtual machine itself.
        "-accel": "tcg",
        "-cpu": "Haswell",  # the first with AVX2, for DuckDB
        "-smp": "2",
        "-m": MEMORY,
        "-kernel": "/vmlinuz",
        "-initrd": "/initrd.img",
        "-append": f"{boot} systemd.log_target=console init=/opt/standins/run -- boot",
        "-drive": f"file={DISK},format=raw,if=virtio,cache=unsafe",
        "-netdev": "tap,id=lab,ifname=tap0,script=no,downscript=no",
        "-device": f"virtio-net-pci,netdev=lab,mac={mac},host_mtu={mtu}",
        "-serial": "stdio",
        "-display": "none",
    }
    os.execvp("qemu-system-x86_64", ["qemu", "-nodefaults", *(word for pair in options.items() for word in pair)])
