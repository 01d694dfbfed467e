"""A job's report in plain words."""

from __future__ import annotations

import statistics
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from ..nccl import verdict as nccl
from ..text import MAX_NAMED, plural, some

THROTTLED = {
    "thermal": "was thermally throttled",
    "power_brake": "was slowed by the power supply's brake",
    "hardware": "was slowed by the hardware",
}
SLOW_CLOCK = 0.9


def name(gpu: Mapping[str, Any]) -> str:
    return f"{gpu['node']} GPU {gpu['index']}"


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{minutes} min"
        if minutes < 120
        else f"{minutes // 60} h {minutes % 60} min"
    )


def heading(report: Mapping[str, Any]) -> str:
    title = f"Job {report['label']}" + (f" ({report['name']})" if report["name"] else "") + f" of {report['user']}"
    if not report["nodes"]:
        return f"{title}: {report['state']}"
    began = time.strftime("%Y-%m-%d %H:%M", time.localtime(report["started"]))
    where = f"{plural(len(report['gpus']), 'GPU')} on {some(report['nodes'])}"
    if places := report["leaves"] or report["blocks"]:
        nouns = ("leaf", "leaves") if report["leaves"] else ("block", "blocks")
        where += f", {'across' if places[1:] else 'within'} {len(places)} {nouns[len(places) > 1]} ({some(places)})"
    return f"{title}: {report['state']}, {duration(report['seconds'])} from {began}, {where}"


def history(report: Mapping[str, Any]) -> dict[str, list[str]]:
    """By heading."""
    runs = [
        f"Run {run['restart'] + 1}{' on ' * bool(run['nodes'])}{some(run['nodes'])}: {run['why']}"
        for run in report["runs"]
    ]
    return {
        "Evidence": report["evidence"][: 2 * MAX_NAMED] if report["evidence"][1:] else [],
        "Runs": runs,
        "Tasks, by cause": [f"{cause}: {len(labels)} ({some(labels)})" for cause, labels in report["tasks"].items()],
    }


def _ailments(gpu: Mapping[str, Any], usual_clock: float) -> list[str]:
    causes = [cause for cause in THROTTLED if cause in gpu["throttled"]]
    # The hardware's own slowdown comes with either of the others.
    found = [THROTTLED[cause] for cause in causes if cause != "hardware" or len(causes) == 1]
    if gpu["clock_hertz"] and not gpu["idle"] and gpu["clock_hertz"] < SLOW_CLOCK * usual_clock and not found:
        found.append(f"ran at {gpu['clock_hertz'] / 1e6:,.0f} MHz, and the others at {usual_clock / 1e6:,.0f}")
    return found + [f"had {error}" if error.startswith("Xid") else error for error in gpu["errors"]]


def sentences(report: Mapping[str, Any]) -> list[str]:
    found = []
    if report["parts"]:
        states = ", ".join(f"{count} {state}" for state, count in Counter(report["parts"].values()).most_common())
        found.append(f"It has {len(report['parts'])} parts: {states}. This report is about {report['label']}.")
    if report["parts_may_be_missing"]:
        found.append("Without accounting, Slurm forgets a task minutes after its end, so earlier ones may be missing.")
    if report["earlier_run"]:
        last = "This report is about its last run." if report["nodes"] else "Nothing is known of its last run."
        found.append(f"It was preempted or requeued. {last}")
    elif not report["nodes"]:
        found.append("It has not run.")
    if report["silent_nodes"]:
        found.append(
            f"{some(report['silent_nodes'])} did not answer, so a fault there may be missing from this report."
        )
    return found + _of_run(report) if report["nodes"] else found


def _usual_clock(gpus: list[Any]) -> float:
    return float(
        statistics.median([gpu["clock_hertz"] for gpu in gpus if gpu["clock_hertz"] and not gpu["idle"]] or [0])
    )


def condition(gpu: Mapping[str, Any], gpus: list[Any]) -> str:
    if ailments := _ailments(gpu, _usual_clock(gpus)):
        return f"{name(gpu)} {', and '.join(ailments)}"
    clock = f"ran at {gpu['clock_hertz'] / 1e6:,.0f} MHz, and " if gpu["clock_hertz"] else ""
    return f"{name(gpu)} {clock}showed no throttling and no error"


def _of_run(report: Mapping[str, Any]) -> list[str]:
    gpus = {gpu["uuid"]: gpu for gpu in report["gpus"]}
    usual = _usual_clock(report["gpus"])
    ailing = {uuid: found for uuid, gpu in gpus.items() if (found := _ailments(gpu, usual))}
    found = [_straggler(late, gpus, ailing.pop(late["uuid"], [])) for late in report["stragglers"]]
    found += [f"{name(gpus[uuid])} {', and '.join(ailments)}." for uuid, ailments in ailing.items()]
    if len(found) > MAX_NAMED:
        found[MAX_NAMED:] = [f"There are {len(found) - MAX_NAMED} more such GPUs; the table has them."]
    found += [f"{finding}." for finding in report["node_findings"][:MAX_NAMED]]
    if idle := [name(gpu) for gpu in gpus.values() if gpu["idle"]]:
        found.append(f"{len(idle)} of {plural(len(gpus), 'GPU')} sat idle: {some(idle)}.")
    answered = [gpu for gpu in gpus.values() if gpu["node"] not in report["silent_nodes"]]
    judged = sum(bool(gpu["pci"]) or gpu["utilization"] is not None for gpu in answered)
    if judged and not found:
        which = (
            f"{judged} of its GPUs" if judged < len(gpus) or report["silent_nodes"] else f"its {plural(judged, 'GPU')}"
        )
        found.append(f"No fault was seen on {which}.")
    if report["nccl"]:
        found += nccl.without_stragglers(report["nccl"])
    unknown = gpus or report["silent_nodes"] or (report["missing"] and not report["kernels"])
    return found or ["Nothing is known of its GPUs' health." if unknown else "It had no GPU."]


def _straggler(late: Mapping[str, Any], gpus: Mapping[str, Any], ailments: list[str]) -> str:
    lateness = f"is {nccl.milliseconds(late['late_ms'])} late {nccl.how_often(late)}"
    cost = f"It costs the job up to {late['cost_share']:.0%} of its time"
    side = f" {nccl.side(late)}" if late["side"] else ""
    if not late["uuid"]:
        return f"{nccl.in_full(late)} {lateness}; no record says which GPU it used. {cost}.{side}"
    advice = "" if side else ", so look at its input and CPUs"
    why = f", and {', and '.join(ailments)}" if ailments else f"; the GPU shows no fault{advice}"
    known = [late["pci"], *(f"{key} {late[key]}" for key in ("pid", "rank") if late[key] is not None)]
    return f"{name(gpus[late['uuid']])} {lateness}{why}. {cost} ({', '.join(known)}).{side}"


def gpu_table(report: Mapping[str, Any]) -> list[list[str]]:
    """The first row is the heading. A column that nothing is known of is left out."""
    columns: dict[str, tuple[str, Callable[[Any], str]]] = {
        "Busy": ("utilization", "{:.0%}".format),
        "Tensor": ("tensor_active", "{:.0%}".format),
        "Memory": ("memory_bytes", lambda value: f"{value / 2**30:.1f} GiB"),
        "Clock": ("clock_hertz", lambda value: f"{value / 1e6:.0f} MHz"),
        "Hottest": ("peak_celsius", "{:.0f} C".format),
        "Energy": (
            "energy_j",
            lambda value: f"{value / 3.6e6:.2f} kWh" if value >= 3.6e6 else f"{value / 3600:.3g} Wh",
        ),
        "Power cap": ("power_capped", "{:.0%}".format),
        "Throttled": ("throttled", _throttling),
        "Errors": ("errors", lambda errors: "; ".join(errors) or "none"),
    }
    gpus = report["gpus"]
    known = {title: column for title, column in columns.items() if any(gpu[column[0]] is not None for gpu in gpus)}
    rows = [[name(gpu), *("?" if gpu[key] is None else show(gpu[key]) for key, show in known.values())] for gpu in gpus]
    return [["GPU", *known], *rows] if rows else []


def _throttling(shares: Mapping[str, float | None]) -> str:
    return ", ".join(cause if share is None else f"{cause} {share:.0%}" for cause, share in shares.items()) or "no"
