"""What a lab node has before Ansible comes: the driver of a cloud's GPU image, and what running nested takes."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from .description import DRIVER_VERSION, Node

RUN = Path("/opt/standins/run")
BUILT = Path("/opt/standins-built")
UNITS = {"standin-mirror": "mirror", "standin-apertures": "a3mega apertures"}
NESTED_PODMAN = """\
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
default_sysctls = []
# The stand-in images are empty, and run the node's Python.
volumes = [
  "/usr:/usr:ro", "/opt/standins:/opt/standins:ro", "/opt/standins-built:/opt/standins-built:ro",
  "/etc/lab:/etc/lab:ro", "/run/standins:/run/standins", "/proc:/run/node-proc:ro",
]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
[engine.runtimes]
runc = ["/usr/local/sbin/nested-runc"]
"""
NESTED_STORAGE = '[storage]\ndriver = "vfs"\ngraphroot = "/var/lib/containers/storage"\nrunroot = "/run/containers"\n'


def install(node: Node) -> None:
    links = {Path("/usr/local/bin", name): RUN for name in ("cuda-app", "nccl-app", "all_reduce_perf")}
    units, debs = list(UNITS), ["linux-image-standin_1.deb"]
    for name, command in UNITS.items():
        text = f"[Service]\nExecStart={RUN} {command}\n[Install]\nWantedBy=multi-user.target\n"
        _write(f"/etc/systemd/system/{name}.service", text)
    _write("/etc/apt/apt.conf.d/00lab", 'Acquire::http::Proxy::127.0.0.1 "DIRECT";\n')
    if node["gpus"]:
        links.update({Path("/usr/local/sbin", name): RUN for name in ("modprobe", "nested-runc")})
        links[Path("/usr/local/bin/ofed_info")] = Path("/bin/true")
        links.update({Path("/usr/lib", name): BUILT / name for name in ("libcudart.so.13", "libnccl.so.2")})
        _write("/etc/containers/containers.conf.d/lab.conf", NESTED_PODMAN)
        registries = (f'[[registry]]\nlocation = "127.0.0.1:{port}"\ninsecure = true\n' for port in (8077, 8078))
        _write("/etc/containers/registries.conf.d/lab.conf", "".join(registries))
        _write("/etc/containers/storage.conf", NESTED_STORAGE)
    if node["gpus"] and node["driver"] == "provider":
        debs += [path.name for path in BUILT.glob(f"repository/*_{DRIVER_VERSION}-1.deb")]
        units += ["nvidia-persistenced", "nvidia-fabricmanager"]
    for link, target in links.items():
        link.unlink(missing_ok=True)
        link.symlink_to(target)
    quiet = {**os.environ, "PATH": "/usr/sbin:/usr/bin", "SYSTEMD_OFFLINE": "1"}
    subprocess.run(["dpkg", "--install", *debs], cwd=BUILT / "repository", env=quiet, check=True)
    subprocess.run(["systemctl", "--quiet", "enable", *units], env=quiet, check=True)


def _write(name: str, text: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
