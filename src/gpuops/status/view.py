"""The status as text. Each list is cut short, so that it stays on one screen."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .. import period
from ..shared import hostlist
from ..shared.node_states import GIVEN_UP
from ..text import plural, some

Status = Mapping[str, Any]
MAX_ITEMS, MAX_TEXT = 6, 160


def heading(status: Status) -> list[str]:
    return [
        "Something needs a person." if status["needs_a_person"] else "Nothing needs a person.",
        _gpus(status["gpus"]),
        _counts(status),
    ]


def sections(status: Status) -> dict[str, list[str]]:
    halted = status["repair_halted"]
    behind = {name for its in status["switches"] for name in its["nodes"]}
    offenders = [f"{its['node']} ({its['incidents']})" for its in status["repeat_offenders"]]
    return {
        "No answer, so not known": _cut([[line] for line in status["missing"]]),
        "Repair": [f"No new repair starts, because {halted}. Find the cause, and run gpuops repair continue."]
        * bool(halted),
        "Switches": _cut(
            [[f"{its['next'][:-1]}: {_short(hostlist.summary(its['nodes']))}"] for its in status["switches"]]
        ),
        "Nodes that are out": _cut(list(_nodes([node for node in status["nodes"] if node["node"] not in behind]))),
        "Incidents": _cut(list(_incidents(status["nodes"]))),
        "Repeat offenders, with their incidents in seven days": [some(offenders)] * bool(offenders),
        "Jobs": _cut([[_job(job)] for job in status["jobs"] or ()]),
        "Alerts": _cut(list(_alerts(status["alerts"] or ()))),
        "Not set up, so not known": status["not_set_up"],
    }


def _cut(items: Sequence[list[str]]) -> list[str]:
    more = [f"and {len(items) - MAX_ITEMS:,} more; --json has all"] * (len(items) > MAX_ITEMS)
    return [*(line for item in items[:MAX_ITEMS] for line in item), *more]


def _short(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}..."


def _gpus(gpus: Mapping[str, int] | None) -> str:
    if gpus is None:
        return "The state of the GPUs is not known."
    off = f", {gpus['powered_down']:,} powered down" * bool(gpus["powered_down"])
    return (
        f"{plural(gpus['total'], 'GPU')}: {gpus['in_use']:,} in use, {gpus['idle']:,} idle, {gpus['out']:,} out{off}."
    )


def _counts(status: Status) -> str:
    lately, now = [], []
    if status["incidents_known"]:
        lately.append(plural(sum(len(node["incidents"]) for node in status["nodes"]), "incident"))
    if preempted := status["preempted"]:
        jobs = some(dict.fromkeys(str(its["job"]) for its in preempted["jobs"][:3]))
        last = f" (last: job {jobs})" * bool(jobs)
        lately.append(plural(preempted["count"], "preemption") + last)
    if status["alerts"] is not None:
        now = [plural(len(status["jobs"]), "hung or idle job"), plural(len(status["alerts"]), "alert")]
    parts = {f"Since {period.shown(status['since'])}": lately, "Now": now}
    return " ".join(f"{title}: {', '.join(its)}." for title, its in parts.items() if its) or "Nothing more is known."


def _nodes(nodes: Sequence[Status]) -> Iterator[list[str]]:
    """Those that need a person come first. Nodes that are out for one reason share their lines."""
    groups: dict[tuple[str, str, str, str], list[Status]] = {}
    for node in sorted((node for node in nodes if node["next"]), key=lambda node: not node["needs_a_person"]):
        current = next((its for its in node["incidents"] if its["outcome"] == "open"), None)
        gave_up = node["reason"].startswith(GIVEN_UP)  # what to do then says what was tried
        reason = current["fault"] if current and gave_up else node["reason"]
        tried = ", ".join(current["tried"]) if current and not gave_up else ""
        next_step = node["next"].replace(f"NodeName={node['node']} ", "NodeName=\0 ")
        groups.setdefault((node["state"], reason, tried, next_step), []).append(node)
    for (state, reason, tried, next_step), members in groups.items():
        names = hostlist.summary(node["node"] for node in members)
        began = min(filter(None, (node["since"] for node in members)), default=None)
        when = f" since {period.shown(began)} ({period.duration(max(time.time() - began, 0))})" if began else ""
        yield [
            f"{_short(names)} {state}{when}" + f": {_short(reason)}" * bool(reason),
            "  " + f"Tried: {tried}. " * bool(tried) + next_step.replace("\0", _short(names)),
        ]


def _incidents(nodes: Sequence[Status]) -> Iterator[list[str]]:
    found = ((node["node"], incident) for node in nodes for incident in node["incidents"])
    for node, incident in sorted(found, key=lambda pair: -pair[1]["started"]):
        outcome = {"open": "still open", "by hand": "resumed by hand"}.get(incident["outcome"], incident["outcome"])
        if incident["ended"]:
            outcome += f" after {period.duration(incident['ended'] - incident['started'])}"
        tried = f" (tried: {', '.join(incident['tried'])})" * bool(incident["tried"])
        hit = some(f"{job['id']}{' (requeued)' * job['requeued']}" for job in incident["jobs"])
        lead = f"{period.shown(incident['started'])} {node}: {_short(incident['fault'])}"
        yield [f"{lead}; {outcome}{tried}" + f"; it hit job {hit}" * bool(hit)]


def _job(job: Status) -> str:
    if job["hangs"]:
        return f"{job['job']} of {job['user']} hangs on {plural(job['gpus'], 'GPU')}; run gpuops nccl hang {job['job']}"
    return f"{job['job']} of {job['user']} leaves {job['idle_gpus']} of its {plural(job['gpus'], 'GPU')} idle"


def _alerts(alerts: Sequence[Status]) -> Iterator[list[str]]:
    groups: dict[str, set[str]] = {}
    for alert in alerts:
        groups.setdefault(f"{alert['alert']} ({alert['severity']})", set()).update(filter(None, [alert["node"]]))
    for title, nodes in groups.items():
        yield [title + f" on {_short(hostlist.summary(nodes))}" * bool(nodes)]
