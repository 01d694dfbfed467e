"""The stand-in for the NVIDIA software that a cloud's GPU image brings with it."""

from __future__ import annotations

import subprocess
from pathlib import Path

from .description import Node

RUN = Path("/opt/standins/run")
BUILT = Path("/opt/standins-built")
DCGM_UNIT = """\
[Service]
ExecStart=/usr/bin/nv-hostengine -n --service-account nvidia-dcgm
[Install]
WantedBy=multi-user.target
"""


def install(node: Node) -> None:
    links = {Path("/usr/local/bin", name): RUN for name in ("cuda-app", "nccl-app")}
    if node["gpus"]:
        programs = ("nvidia-smi", "nvidia-cuda-mps-control", "dcgmi", "nv-hostengine")
        links.update({Path("/usr/bin", name): RUN for name in programs})
        libraries = ("libnvidia-ml.so.1", "libcudart.so.13", "libnccl.so.2")
        links.update({Path("/usr/lib", name): BUILT / name for name in libraries})
        Path("/usr/lib/systemd/system/nvidia-dcgm.service").write_text(DCGM_UNIT)
        subprocess.run(["systemctl", "--quiet", "enable", "nvidia-dcgm.service"], check=True)
    for link, target in links.items():
        link.unlink(missing_ok=True)
        link.symlink_to(target)
