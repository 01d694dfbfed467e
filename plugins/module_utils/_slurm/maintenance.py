"""Takes a node out of service for work of ours, and puts it back. Someone else's drain is never touched."""

from __future__ import annotations

from .. import _systemd
from .._commands import attempt, complaint, run
from .._host import Host
from . import client

# The periodic check leaves a reason that starts so alone.
PREFIX = "gpuops: maintenance: "
OUT_OF_SERVICE = {"DRAIN", "DOWN", "FAIL"}


def _in_slurm() -> bool:
    return any(_systemd.state("slurmd.service"))


def drain(host: Host, name: str, purpose: str) -> None:
    node = client.nodes().get(name) if _in_slurm() else None
    if not node or node.reason == PREFIX + purpose:
        return
    # The hooks' own drain would be lifted as soon as the node looks healthy.
    theirs = node.states & OUT_OF_SERVICE and not node.reason.startswith(("gpuops: ", "Kill task failed"))
    if not theirs and host.intend(f"drain {name}"):
        host.file(host.state_directory / "maintenance" / purpose, "", save_original=False)
        run("scontrol", "update", f"NodeName={name}", "State=DRAIN", f"Reason={PREFIX}{purpose}")


def resume(host: Host, name: str, purpose: str) -> None:
    """The note saves asking the controller in every run."""
    note = host.state_directory / "maintenance" / purpose
    if note.exists():
        node = client.nodes().get(name)
        if node and node.reason == PREFIX + purpose and host.intend(f"resume {name}"):
            run("scontrol", "update", f"NodeName={name}", "State=RESUME")
        host.file(note, None, save_original=False)


def jobs(name: str) -> str:
    """In words, why the node may not be idle; "" if it is."""
    if not _in_slurm():
        return ""
    result = attempt("squeue", "--all", "--noheader", f"--nodelist={name}", "--format=%A")
    if result.returncode:
        return f"Slurm cannot say whether jobs run here ({complaint(result)})"
    return f"job {', '.join(result.stdout.split()[:5])} is running" if result.stdout.strip() else ""
