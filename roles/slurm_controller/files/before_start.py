# Managed by gpuops.slurm; edits are overwritten.
"""With two heads, runs before slurmctld starts. Its argument is our folder in the shared state directory."""

from __future__ import annotations

import re
import shutil
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

CONFIGURATION = Path("/etc/slurm")
HANDOVER_SECONDS = 60


def scontrol(*words: str) -> str:
    return subprocess.run(["scontrol", *words], capture_output=True, text=True, check=False).stdout


def backup_is_up() -> bool:
    return bool(re.search(r"backup\S* at \S+ is UP", scontrol("ping")))


def have_the_backup_step_down(state: Path) -> None:
    """It stops, and systemd starts it again to stand by.

    Left to Slurm 24.11, we would read the state while the backup still saves it, and the backup could not take charge
    a second time without slurmdbd.
    """
    first = re.findall(r"(?m)^SlurmctldHost=([^(\s]+)", (CONFIGURATION / "slurm.conf").read_text())[0]
    beat = (state / "heartbeat").read_bytes() if (state / "heartbeat").exists() else bytes(16)
    if first != socket.gethostname().partition(".")[0] or not struct.unpack("!QQ", beat)[1] or not backup_is_up():
        return
    scontrol("shutdown", "slurmctld")
    deadline = time.monotonic() + HANDOVER_SECONDS
    for awaited in (False, True):  # only its return shows that it has saved everything
        while backup_is_up() != awaited and time.monotonic() < deadline:
            time.sleep(0.5)


def main(root: Path) -> None:
    for path in (root / "etc").iterdir():  # fails if the directory is not mounted, which keeps slurmctld from starting
        shutil.copyfile(path, CONFIGURATION / path.name)
    have_the_backup_step_down(root.parent)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
