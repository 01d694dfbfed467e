"""What a lab node has before Ansible comes: the driver of a cloud's GPU image, and what running nested takes."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from .description import Node

RUN = Path("/opt/standins/run")
BUILT = Path("/opt/standins-built")
UNITS = {"standin-mirror": "mirror", "standin-apertures": "a3mega apertures"}
NESTED_PODMAN = """\
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
default_sysctls = []
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
[engine.runtimes]
runc = ["/usr/local/sbin/nested-runc"]
"""
NESTED_DOCKER = {
    "storage-driver": "vfs",
    "bridge": "none",
    "iptables": False,
    "ip-forward": False,
    "exec-opts": ["native.cgroupdriver=cgroupfs"],
    "default-runtime": "nested",
    "runtimes": {"nested": {"path": "/usr/local/sbin/nested-runc"}},
}
# A container's clock is the host's, which the lab must never set. With -x, chronyd only measures and serves the time.
CHRONY_IN_A_CONTAINER = "[Unit]\nConditionCapability=\n[Service]\nExecStart=\nExecStart=!/usr/sbin/chronyd -x\n"
# By Debian's release, a compiler that is not its default one. So it is with Ubuntu 22.04's cloud kernels.
KERNELS_COMPILER = {"12": "gcc-11", "13": "gcc-13"}
NESTED_STORAGE = '[storage]\ndriver = "vfs"\ngraphroot = "/var/lib/containers/storage"\nrunroot = "/run/containers"\n'


def install(node: Node) -> None:
    links = {Path("/usr/local/bin", name): RUN for name in ("cuda-app", "nccl-app", "torchrun", "all_reduce_perf")}
    units, debs = list(UNITS), ["kernel/linux-image-standin_1.deb"]
    for name, command in UNITS.items():
        text = f"[Service]\nExecStart={RUN} {command}\n[Install]\nWantedBy=multi-user.target\n"
        _write(f"/etc/systemd/system/{name}.service", text)
    _write("/etc/apt/apt.conf.d/00lab", 'Acquire::http::Proxy::127.0.0.1 "DIRECT";\n')
    _write("/etc/apt/sources.list.d/lab-kernel.list", f"deb [trusted=yes] file:{BUILT}/repository/kernel ./\n")
    if "container" in os.environ:
        _as_in_a_container()
    if node["gpus"]:
        links.update({Path("/usr/local/sbin", name): RUN for name in ("modprobe", "nested-runc")})
        links[Path("/usr/local/bin/ofed_info")] = Path("/bin/true")
        links.update({Path("/usr/lib", name): BUILT / name for name in ("libcudart.so.13", "libnccl.so.2")})
        _write("/etc/containers/containers.conf.d/lab.conf", NESTED_PODMAN)
        registries = (f'[[registry]]\nlocation = "127.0.0.1:{port}"\ninsecure = true\n' for port in (8077, 8078))
        _write("/etc/containers/registries.conf.d/lab.conf", "".join(registries))
        _write("/etc/containers/storage.conf", NESTED_STORAGE)
    if node["gpus"] and node["driver"] in ("provider", "canonical"):
        debs += ["kernel/linux-modules-nvidia-standin_1.deb", *map(str, BUILT.glob(f"repository/{node['driver']}/*"))]
        units += ["nvidia-persistenced", "nvidia-fabricmanager"] if node["driver"] == "provider" else []
    if node["on_fabric"]:
        links.update({Path("/usr/local/sbin", name): RUN for name in ("smpquery", "ibnetdiscover")})
        _write(
            "/etc/systemd/system/ibsim.service", f"[Service]\nExecStart={RUN} ibsim\n[Install]\nWantedBy=basic.target\n"
        )
        units.append("ibsim")
    for link, target in links.items():
        link.unlink(missing_ok=True)
        link.symlink_to(target)
    quiet = {**os.environ, "PATH": "/usr/sbin:/usr/bin", "SYSTEMD_OFFLINE": "1"}
    subprocess.run(["dpkg", "--install", *debs], cwd=BUILT / "repository", env=quiet, check=True)
    if node["on_fabric"]:
        subprocess.run("apt-get update -qq; apt-get install -qq ibsim-utils", shell=True, env=quiet, check=True)
    subprocess.run(["systemctl", "--quiet", "enable", *units], env=quiet, check=True)


def _as_in_a_container() -> None:
    release = Path("/etc/debian_version").read_text().partition(".")[0]
    _write("/etc/systemd/system/chrony.service.d/lab.conf", CHRONY_IN_A_CONTAINER)
    compiler = f'CONFIG_CC_VERSION_TEXT="{os.uname().machine}-linux-gnu-{KERNELS_COMPILER[release]} (Debian)"\n'
    _write(f"/boot/config-{os.uname().release}", compiler)


def _write(name: str, text: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
