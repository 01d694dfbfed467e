"""Starts and removes the containers that play the cluster's machines."""

from __future__ import annotations

import hashlib
import json
import shutil
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from standins import description

from . import native, repository, trtllm
from .layout import BUILT, HOME_VOLUME, NAME, SSH_KEY, STANDINS, STATE, SUBNET, VIRTUAL_IMAGE, container, node_directory
from .podman import LABEL, PODMAN, LabError, checked, common_options, exists, ours, podman

BOOT_SECONDS = 90
VIRTUAL_BOOT_SECONDS = 600
NVIDIA_MAJOR = 195


@dataclass(frozen=True)
class Machine:
    name: str
    address: str
    image: str
    hostname: str
    gpus: int = 0
    gpu_model: str = description.H100
    shuffled_minors: bool = False
    driver: str = "provider"
    profile: str = ""

    @property
    def container(self) -> str:
        return container(self.name)


def prepare_host() -> bool:
    """Make what all machines share: an SSH key, a network, /home and the stand-ins' packages."""
    changed = native.build() | repository.build() | trtllm.build()
    if not SSH_KEY.exists():
        STATE.mkdir(exist_ok=True)
        checked("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", NAME, "-f", str(SSH_KEY))
        changed = True
    if not exists("network", NAME):
        podman("network", "create", LABEL, "--disable-dns", f"--subnet={SUBNET}.0/24", f"--opt=mtu={_mtu()}", NAME)
        changed = True
    if not exists("volume", HOME_VOLUME):
        podman("volume", "create", LABEL, HOME_VOLUME)
        changed = True
    return changed


def _mtu() -> int:
    """The host's own, or downloads inside the nodes stall."""
    routes = [line.split() for line in Path("/proc/net/route").read_text().splitlines()[1:]]
    uplinks = [route[0] for route in routes if route[1] == "00000000"]
    return min([1500] + [int(Path("/sys/class/net", uplink, "mtu").read_text()) for uplink in uplinks])


def start(machine: Machine) -> bool:
    """Have the machine running and answering SSH. One that was made otherwise is replaced."""
    options = _options(machine)
    recipe = hashlib.sha256(json.dumps([options, repr(machine), _public_key()]).encode()).hexdigest()
    state = ""
    if exists("container", machine.container):
        state = podman("inspect", "--format={{.Config.Labels.recipe}} {{.State.Status}}", machine.container)
    if state == f"{recipe} running" and _answers_ssh(machine.address):
        return False
    if state.startswith(recipe):
        reboot(machine.name)
        return True
    remove(machine.name)
    _describe(machine)
    program = "guest" if machine.image == VIRTUAL_IMAGE else "boot"
    podman("run", "--detach", f"--label=recipe={recipe}", *options, machine.image, "/opt/standins/run", program)
    _wait_for_boot(machine.name)
    return True


def _public_key() -> str:
    return SSH_KEY.with_suffix(".pub").read_text()


def _describe(machine: Machine) -> None:
    directory = node_directory(machine.name)
    directory.mkdir(parents=True)
    (directory / "authorized_keys").write_text(_public_key())
    (directory / "address").write_text(machine.address)
    node = description.describe(
        machine.name, machine.gpus, machine.gpu_model, machine.shuffled_minors, machine.driver, machine.profile
    )
    (directory / "node.json").write_text(json.dumps(node, indent=1))
    for path in (directory, *directory.iterdir()):
        path.chmod(0o755 if path.is_dir() else 0o644)


def _options(machine: Machine) -> list[str]:
    return [
        *common_options(),
        f"--name={machine.container}",
        f"--hostname={machine.hostname}",
        f"--ip={machine.address}",
        # Fixed, or neighbours would go on sending to the machine that had this address before.
        f"--mac-address=02:00:{socket.inet_aton(machine.address).hex(':')}",
        # /etc/hosts is an ordinary file, as on a real machine.
        "--no-hosts",
        # With podman's own systemd mode the cgroups stay read-only, and Slurm cannot confine jobs.
        "--systemd=false",
        "--tmpfs=/run:exec",
        "--tmpfs=/run/lock",
        "--restart=always",  # a reboot ends the container
        "--stop-signal=SIGRTMIN+3",
        "--env=container=podman",
        "--cgroupns=private",
        "--security-opt=unmask=/sys/fs/cgroup",
        "--security-opt=apparmor=unconfined",
        "--cap-add=SYS_ADMIN,MKNOD,SYS_NICE,AUDIT_WRITE,SYS_PTRACE,SYS_CHROOT,NET_ADMIN",
        "--pids-limit=8192",
        # One rule per minor: Slurm cannot take single devices back out of a wildcard.
        *(f"--device-cgroup-rule=c {NVIDIA_MAJOR}:{minor} rwm" for minor in range(machine.gpus)),
        f"--volume={HOME_VOLUME}:/home",
        f"--volume={STANDINS}:/opt/standins:ro",
        f"--volume={BUILT}:/opt/standins-built:ro",
        f"--volume={node_directory(machine.name)}:/etc/lab",
        *(("--device=/dev/net/tun", "--stop-signal=SIGTERM") if machine.image == VIRTUAL_IMAGE else ()),
    ]


def _answers_ssh(address: str) -> bool:
    try:
        with socket.create_connection((address, 22), timeout=2) as connection:
            return connection.recv(4) == b"SSH-"
    except OSError:
        return False


def _wait_for_boot(host: str) -> None:
    seconds, enter = BOOT_SECONDS, [*PODMAN, "exec", container(host)]
    if podman("inspect", "--format={{.ImageName}}", container(host)).startswith(VIRTUAL_IMAGE):
        trusting = ("-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-oBatchMode=yes")
        seconds, enter = VIRTUAL_BOOT_SECONDS, ["ssh", *trusting, f"-i{SSH_KEY}", f"root@{address(host)}"]
    deadline = time.monotonic() + seconds
    # Logins are refused until systemd-user-sessions has run.
    ready = [*enter, "systemctl", "is-active", "ssh", "systemd-user-sessions"]
    while subprocess.run(ready, capture_output=True, check=False).stdout.split() != [b"active"] * 2:
        if time.monotonic() > deadline:
            log = subprocess.run([*PODMAN, "logs", container(host)], capture_output=True, text=True, check=False)
            raise LabError(f"{host} did not boot within {seconds} s:\n{log.stdout}{log.stderr}")
        time.sleep(0.3)


def power_off(host: str, *, crash: bool = False) -> None:
    podman("stop", f"--time={0 if crash else 20}", container(host))


def reboot(host: str, *, crash: bool = False) -> None:
    power_off(host, crash=crash)
    podman("start", container(host))
    _wait_for_boot(host)


def remove(host: str) -> None:
    if exists("container", container(host)):
        # A clean shutdown closes SSH connections, which Ansible would otherwise try to reuse.
        podman("rm", "--force", "--time=10", container(host))
    shutil.rmtree(node_directory(host), ignore_errors=True)


def address(host: str) -> str:
    return (node_directory(host) / "address").read_text()


def hosts() -> list[str]:
    names = podman("ps", "--all", f"--filter=label={NAME}=yes", "--format={{.Names}}").split()
    return [name.removeprefix(f"{NAME}-") for name in names]


def remove_all(*, images: bool) -> bool:
    found = hosts()
    for host in found:
        remove(host)
    for kind in ("network", "volume", "image") if images else ("network", "volume"):
        for name in ours(kind, "ls"):
            if exists(kind, name):
                podman(kind, "rm", name)
                found.append(name)
    if images:
        shutil.rmtree(STATE, ignore_errors=True)
    return bool(found)
