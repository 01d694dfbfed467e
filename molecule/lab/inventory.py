"""Writes the lab's inventory, which also tells the create step what machines to make."""

from __future__ import annotations

import sys

from .layout import INVENTORY, SUBNET

DEFAULT_NODES = 2
MAX_NODES = 64
SYSTEMS = ("debian13", "debian12")
PROFILES = ("plain", "a3mega", "fabric", "failover")
FABRIC_NODES = 4


def gpu_node_line(number: int) -> str:
    shuffled = " lab_minors=shuffled" if number == 2 else ""
    return f"gpu{number:02} ansible_host={SUBNET}.{100 + number} lab_gpus=8{shuffled}"


def current() -> tuple[int, str, str]:
    """The number of GPU nodes, their profile, and the hosts' operating system."""
    text = INVENTORY.read_text() if INVENTORY.exists() else ""
    profile = next((name for name in PROFILES if f"[{name}:" in text), "plain")
    return text.count(" lab_gpus=") or DEFAULT_NODES, profile, "debian12" if "lab_bare=" in text else "debian13"


def write(nodes: int = DEFAULT_NODES, profile: str = "plain", system: str = "debian13") -> None:
    lines = ["[slurm_head]", f"head ansible_host={SUBNET}.10"]
    lines += [f"head2 ansible_host={SUBNET}.11"] * (profile == "failover")
    lines += ["", "[slurm_compute]", *(gpu_node_line(number) for number in range(1, nodes + 1))]
    if profile != "plain":
        lines += ["", f"[{profile}:children]", "slurm_compute", *["slurm_head"] * (profile == "failover")]
    if system == "debian12":
        lines += ["", "[all:vars]", "lab_bare=bookworm"]
    INVENTORY.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write(int(sys.argv[1]) if sys.argv[1:] else DEFAULT_NODES, *sys.argv[2:])
