"""The one place that runs podman."""

from __future__ import annotations

import resource
import subprocess

from .layout import NAME

# crun refuses hosts with hybrid cgroups.
PODMAN = ("podman", "--runtime=runc", "--log-level=error")
LABEL = f"--label={NAME}=yes"


class LabError(Exception):
    """Something that the person running the lab has to put right."""


def checked(*command: str) -> str:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if result.returncode:
        raise LabError(f"{' '.join(command)} failed:\n{result.stdout[-4000:]}{result.stderr[-4000:]}")
    return result.stdout.strip()


def podman(*arguments: str) -> str:
    return checked(*PODMAN, *arguments)


def exists(kind: str, name: str) -> bool:
    return subprocess.run([*PODMAN, kind, "exists", name], check=False).returncode == 0


def ours(*listing: str) -> list[str]:
    """What a podman listing command finds with the lab's label."""
    return podman(*listing, "--quiet", f"--filter=label={NAME}=yes").split()


def common_options() -> list[str]:
    # podman's default limits are above what some hosts can grant.
    files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 131072)
    return [LABEL, f"--network={NAME}", f"--ulimit=nofile={files}:{files}", "--ulimit=nproc=4096:4096"]
