"""Takes a node out of service for work of ours, and puts it back. Someone else's drain is never touched."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..._shared import hostlist, node_states
from ..._shared.errors import Failure
from ..._shared.node_states import OUT_OF_SERVICE
from ..._system import _systemd
from ..._system._commands import attempt, complaint, run, wait_for
from ..._system._host import Host
from . import client

PREFIX = node_states.MAINTENANCE
OF_ROLES = (f"{PREFIX}NVIDIA driver", f"{PREFIX}TCPXO")


def _in_slurm() -> bool:
    return any(_systemd.state("slurmd.service"))


def _stays(node: client.Node) -> bool:
    """Whether it is out until someone else says so. The hooks and repair end their own drains."""
    ends = node_states.ends_by_itself(node.reason) or node.reason.startswith(node_states.REPAIRING)
    return bool(node.states & OUT_OF_SERVICE) and not ends


def converge(host: Host, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """For the module slurm_node."""
    given = parameters["name"] if isinstance(parameters["name"], list) else [parameters["name"]]
    names = [name for item in given for name in hostlist.expand(str(item))]
    if re.search(r'["\x00-\x1f]', reason := PREFIX + parameters["reason"]):
        raise Failure("a reason cannot hold a line break or a double quote")
    known = client.nodes()
    if (unknown := set(names) - known.keys()) and not parameters["missing_ok"]:
        raise Failure(f"Slurm has no node {hostlist.summary(unknown)}")
    nodes = {name: known[name] for name in names if name in known}
    out = {name: node for name, node in nodes.items() if node.states & OUT_OF_SERVICE}
    # A role resumes the node as soon as its own work is done, which would be too early.
    theirs = {n: node.reason for n, node in out.items() if node.reason != reason and node.reason not in OF_ROLES}
    if parameters["state"] == "drained":
        theirs = {name: why for name, why in theirs.items() if _stays(nodes[name])}
        due = [name for name, node in nodes.items() if name not in theirs and node.reason != reason]
        _update(host, due, "drain", "State=DRAIN", f"Reason={reason}")
    else:
        theirs = (
            {} if parameters["force"] else {name: node.reason for name, node in out.items() if node.reason != reason}
        )
        _update(host, [name for name in out if name not in theirs], "resume", "State=RESUME")
    return {"left_alone": theirs, "jobs": _await_jobs(host, list(nodes), parameters["wait"])}


def _update(host: Host, names: list[str], verb: str, *settings: str) -> None:
    if names:
        host.diff(
            hostlist.summary(names),
            *(f"{state}\n" for state in ("resumed", "drained")[:: 1 if verb == "drain" else -1]),
        )
    if names and host.intend(f"{verb} {hostlist.summary(names)}"):
        run("scontrol", "update", f"NodeName={hostlist.summary(names)}", *settings)


def _await_jobs(host: Host, names: list[str], seconds: int) -> list[int]:
    """Those that are still there afterwards."""

    def running() -> str:
        return (
            run("squeue", "--all", "--noheader", f"--nodelist={hostlist.summary(names)}", "--format=%A")
            if names
            else ""
        )

    return sorted({int(job) for job in wait_for(running, 0 if host.check_mode else seconds).split()})


def drain(host: Host, name: str, purpose: str) -> None:
    node = client.nodes().get(name) if _in_slurm() else None
    if not node or node.reason == PREFIX + purpose:
        return
    if not _stays(node) and host.intend(f"drain {name}"):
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
