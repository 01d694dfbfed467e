"""What the evidence means, and whether it needs a person. These functions only look at their arguments."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ..files import DAY
from ..hooks.decisions import BY_HAND, HEALTHY_BUT
from ..incidents import model
from ..incidents.model import Incident
from ..repair import ladder
from ..shared.hostlist import natural_order
from ..shared.node_states import GIVEN_UP, MAINTENANCE, NOT_RESPONDING, OURS, REPAIRING, UNKILLABLE
from ..slurm import Listed
from .sources import ABOUT_JOBS, WEEK, Evidence

REPEATED = 2  # incidents of one node in a week
PATIENCE = 2 * 3600  # for a node that ought to come back by itself
# The reasons with which Slurm takes a node out by itself.
BY_SLURM = re.compile(
    "Low (Real|Tmp|socket|CPUs)|gres/|(Prolog|Epilog) (error|not found)|batch job complete failure|Duplicate jobid"
    "|Node unexpectedly rebooted|SlurmdSpoolDir is full|Node configuration differs|(Resume|Reboot|reboot) ?[Tt]ime"
    "|Reboot ASAP|Failed to get current"
)
IN_THE_NETWORK = re.compile(f"^{OURS}port (\\S+) |^{NOT_RESPONDING}$|(?<=the )NVLink fabric")
# These say again what the list of nodes says.
ABOUT_NODES = ("SlurmNodeDown", "SlurmNodeDrained", "RepairGaveUp")
# These go on firing for some minutes after their fault is cured.
AFTER_FAULTS, LINGER_SECONDS = ("GpuHardwareXid", "GpuXid", "GpuUncorrectedEcc", "GpuMissing"), 900
SEVERITIES = ("page", "warn", "info")


def build(evidence: Evidence, since: float, now: float) -> dict[str, Any]:
    history = {
        node: [its for its in own if its["outcome"] != model.MERGED] for node, own in (evidence.incidents or {}).items()
    }
    listed = {node.name: node for node in evidence.nodes or ()}
    names = listed.keys() | {name for name, own in history.items() if _lately(own, since)}
    absent = Listed("", "unknown" if evidence.nodes is None else "removed", 0, 0, "", None, "")
    nodes = [
        _node(listed.get(name) or absent._replace(name=name), history.get(name, []), since, now)
        for name in sorted(names, key=natural_order)
    ]
    switches = _switches(evidence)
    advice = {name: its["next"] for its in switches for name in its["nodes"]}
    nodes = [
        {**node, "next": advice[node["node"]], "needs_a_person": True} if node["node"] in advice else node
        for node in nodes
    ]
    out = {node.name for node in listed.values() if node.is_out}
    alerts = (
        None
        if evidence.alerts is None
        else _alerts(evidence.alerts, out, _just_repaired(history, now), nodes_known=bool(listed))
    )
    jobs = None if evidence.alerts is None else _jobs(evidence)
    urgent = any(item["needs_a_person"] for item in (*nodes, *(alerts or ()), *(jobs or ())))
    return {
        "needs_a_person": urgent or bool(evidence.halted or evidence.missing),
        "since": since,
        "gpus": None if evidence.nodes is None else _gpus(evidence.nodes),
        "nodes": nodes,
        "switches": switches,
        "incidents_known": evidence.incidents is not None,
        "repair_halted": evidence.halted,
        "repeat_offenders": _offenders(history, now),
        "jobs": jobs,
        "preempted": evidence.preempted,
        "alerts": alerts,
        "missing": list(evidence.missing),
        "not_set_up": list(evidence.not_set_up),
    }


def _switches(evidence: Evidence) -> list[dict[str, Any]]:
    """Those behind which most nodes are out for one cause in the network."""
    by_cause: dict[str, list[str]] = {}
    for node in evidence.nodes or ():
        if node.is_out and (said := IN_THE_NETWORK.search(node.reason or NOT_RESPONDING)):
            by_cause.setdefault(said[1] or said[0], []).append(node.name)
    everyone = [node.name for node in evidence.nodes or () if node.state != "off"]
    found = []
    for cause, suspects in by_cause.items():
        for place, nodes in evidence.fabric.shared_by(suspects, everyone).items():
            name = evidence.rails.get(place, {}).get(cause, place)
            what = f"the {'block' if evidence.fabric.is_blocks else 'switch'} {name}"
            advice = f"Look at {what}, and at what else its nodes share. {len(nodes)} of them are out for one cause."
            found.append({"switch": name, "nodes": nodes, "next": advice})
    return found


def _gpus(nodes: Sequence[Listed]) -> dict[str, int]:
    """A job on a draining node still uses its GPUs."""
    counts = dict.fromkeys(("total", "in_use", "idle", "out", "powered_down"), 0)
    for node in nodes:
        counts["total"] += node.gpus
        counts["in_use"] += node.allocated
        counts["out" if node.is_out else "powered_down" if node.state == "off" else "idle"] += (
            node.gpus - node.allocated
        )
    return counts


def _lately(incidents: Sequence[Incident], since: float) -> list[Incident]:
    return [incident for incident in incidents if (incident["ended"] or since) >= since]


def _node(node: Listed, incidents: Sequence[Incident], since: float, now: float) -> dict[str, Any]:
    current = model.current(incidents)
    # Repair rewrites the reason at each step, and Slurm then takes that for the time of the drain.
    began = current["drained"] if current and node.reason.startswith(OURS) else None
    began = (began or node.since) if node.is_out else None
    next_step, needs_a_person = what_next(node, current, now - (began or now)) if node.is_out else ("", False)
    return {
        "node": node.name,
        "state": node.state,
        "reason": node.reason,
        "since": began,
        "next": next_step,
        "needs_a_person": needs_a_person,
        "incidents": [_incident(incident) for incident in _lately(incidents, since)],
    }


def what_next(node: Listed, incident: Incident | None, seconds_out: float) -> tuple[str, bool]:
    """For a node that is out: what happens next, and whether that takes a person who may not know of it."""
    reason, said = node.reason, incident["next"] if incident else ""
    resume = f"scontrol update NodeName={node.name} State=RESUME"
    overdue = seconds_out > PATIENCE and node.state != "draining"
    if reason.startswith(MAINTENANCE):
        if seconds_out > DAY:
            return "A playbook drained it over a day ago. If that run has ended, run it again.", True
        return "The playbook that drained it resumes it.", False
    if reason.startswith(GIVEN_UP):
        return said or "Repair has given up. Run gpuops repair.", True
    if reason.startswith(OURS) and (reason.endswith(BY_HAND) or HEALTHY_BUT in reason):
        return f"It does not resume by itself. Put the cause right, and run {resume}", True
    if reason.startswith(OURS) or UNKILLABLE.fullmatch(reason):
        if said.startswith(("A person", "No new repair")):
            return said, True
        if incident or reason.startswith(REPAIRING):
            text = said or "Repair has yet to start."
        else:
            text = "It resumes by itself once it passes its health check. Nothing repairs this fault."
        late = " That is overdue; run gpuops health there." * overdue
        return text + late, overdue or not (incident or reason.startswith(REPAIRING) or UNKILLABLE.fullmatch(reason))
    if not reason or reason == NOT_RESPONDING:
        return "Slurm does not hear from it. Check its power, its network and slurmd.", True
    if BY_SLURM.match(reason):
        return f"Slurm took it out. Read slurmd's log there, put the cause right, and run {resume}", True
    return f"A person ({node.author}) took it out, so nothing touches it. To bring it back, run {resume}", False


def _incident(incident: Incident) -> dict[str, Any]:
    steps = (step for step in incident["steps"] if step["name"] in (ladder.RESET, ladder.REBOOT, ladder.SCRIPT))
    return {
        "id": incident["id"],
        "started": incident["started"],
        "ended": incident["ended"],
        "outcome": incident["outcome"] or "open",
        "fault": model.headline(incident),
        "tried": [step["name"] for step in steps],
        "jobs": [{"id": hit["id"], "requeued": bool(hit["moved"])} for hit in incident["jobs"]],
    }


def _just_repaired(history: Mapping[str, Sequence[Incident]], now: float) -> set[str]:
    latest = {node: own[-1] for node, own in history.items() if own}
    return {
        node
        for node, its in latest.items()
        if its["outcome"] == model.REPAIRED and (its["ended"] or 0) > now - LINGER_SECONDS
    }


def _offenders(history: Mapping[str, Sequence[Incident]], now: float) -> list[dict[str, Any]]:
    counts = Counter(node for node, own in history.items() for its in own if its["started"] > now - WEEK)
    return [{"node": node, "incidents": count} for node, count in counts.most_common() if count >= REPEATED]


def _jobs(evidence: Evidence) -> list[dict[str, Any]]:
    """Those that hang come first, and then those with the most idle GPUs."""
    hanging, idle = (
        Counter(alert.get("job_id", "") for alert in evidence.alerts or () if alert["alertname"] == name)
        for name in ABOUT_JOBS
    )
    return [
        {
            "job": job.label,
            "user": job.user,
            "gpus": job.gpus,
            "idle_gpus": idle[number],
            "hangs": number in hanging,
            "needs_a_person": number in hanging,
        }
        for number in dict.fromkeys([*hanging, *dict(idle.most_common())])
        if (job := evidence.jobs.get(number))
    ]


def _alerts(
    alerts: Sequence[dict[str, str]], out: set[str], repaired: set[str], *, nodes_known: bool
) -> list[dict[str, Any]]:
    """What a node that is out needs is judged with that node, and not by the alerts that follow from it."""
    elsewhere = (*ABOUT_JOBS, *ABOUT_NODES * nodes_known)
    found = [
        {
            "alert": labels["alertname"],
            "severity": labels.get("severity", ""),
            "node": labels.get("node"),
            "labels": {key: text for key, text in labels.items() if key not in ("alertname", "severity", "node")},
            "needs_a_person": labels.get("severity") != "info"
            and (labels.get("node") not in out or labels["alertname"] == "RepairBlockedByJob")
            and not (labels["alertname"] in AFTER_FAULTS and labels.get("node") in repaired),
        }
        for labels in alerts
        if labels["alertname"] not in elsewhere
    ]
    order = {severity: place for place, severity in enumerate(SEVERITIES)}
    return sorted(found, key=lambda alert: (order.get(alert["severity"], 0), alert["alert"]))
