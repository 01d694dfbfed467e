"""The report's findings in plain words."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ..text import MAX_NAMED, plural, some


def milliseconds(value: float) -> str:
    return f"{value:,.0f} ms" if value >= 10 else f"{value:.2g} ms"


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024 or unit == "GiB":
            break
        count /= 1024
    return f"{count:.4g} {unit}"


SIDES = {
    "host": "Its host was late to launch, as with slow data loading, garbage collection or a checkpoint",
    "gpu": "Its host launched on time and its GPU was slow to finish, so the GPU is slow or has more work",
    None: "The records do not show whether its host or its GPU is the cause",
}


def who(entry: Mapping[str, Any]) -> str:
    name = f"pid {entry['pid']}" if entry["pid"] is not None else f"rank {entry['rank']}"
    return f"{name} on {entry['host']}" if entry["host"] else name


def in_full(entry: Mapping[str, Any]) -> str:
    known = [f"GPU {entry['gpu']}"] if entry.get("gpu") is not None else []
    if entry["pid"] is not None and entry["rank"] is not None:
        known.insert(0, f"{'probably ' * entry['rank_inferred']}rank {entry['rank']}")
    return who(entry) + (f" ({', '.join(known)})" if known else "")


def how_often(entry: Mapping[str, Any]) -> str:
    times, steps, first = entry["times_late"], entry["steps"], entry["since_step"]
    clock = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(min(max(entry["since"], 0), 1e10)))
    if entry["pattern"] == "one-off":
        return f"{'once' if times == 1 else f'in {times} steps in a row'}, at {clock}"
    if entry["pattern"] != "steady":
        rhythm = f"every {entry['every_steps']} steps" if entry["every_steps"] else "now and then"
        return f"{rhythm}, {times:,} times since {clock}"
    if first is None or times >= 0.85 * steps - 2:
        return "each step"
    return f"in {times:,} of {steps:,} steps, from step {first:,} on, at {clock}"


def side(entry: Mapping[str, Any]) -> str:
    where = f"; it went on at {entry['where']}" if entry["where"] else ""
    return f"{SIDES[entry['side']]}{where}."


def sentences(report: Mapping[str, Any]) -> list[str]:
    found = [
        f"Look at the switch {its['switch']}: {len(its['hosts'])} of the job's nodes under it are slow, and the nodes "
        "elsewhere are not."
        for its in report["switches"]
    ]
    report = _without_those_of_slow_switches(report)
    for entry in report["stragglers"][:MAX_NAMED]:
        doubt = f" The evidence is that {entry['doubt']}." if entry["doubt"] else ""
        found.append(
            f"{in_full(entry)} is {milliseconds(entry['late_ms'])} late {how_often(entry)}. A step takes "
            f"{milliseconds(entry['step_ms'])}, and this costs the job up to {entry['cost_s']:,.1f} s, "
            f"{entry['cost_share']:.0%} of its time. {side(entry)}{doubt} {entry.get('gpu_state') or ''}".strip()
        )
    if report["steps_are_collectives"] and any(entry["every_steps"] for entry in report["stragglers"]):
        found.append("The job's collectives are all alike, so each counts as a step. Its real step may be longer.")
    if rest := report["stragglers"][MAX_NAMED:]:
        found.append(f"Also late: {some(map(who, rest))}.")
    return found + without_stragglers(report)


def _without_those_of_slow_switches(report: Mapping[str, Any]) -> Mapping[str, Any]:
    explained = {host for its in report["switches"] for host in its["hosts"]}
    return {
        **report,
        "stragglers": [entry for entry in report["stragglers"] if entry["side"] or entry["host"] not in explained],
        "slow_links": [link for link in report["slow_links"] if not explained.issuperset(link["hosts"])],
    }


def without_stragglers(report: Mapping[str, Any]) -> list[str]:
    found = []
    if report["conclusion"] == "none":
        found.append(
            f"No straggler: no process keeps the others waiting. A step takes {milliseconds(report['step_ms'])}."
        )
    elif report["conclusion"] == "unknown":
        found.append("The records cannot tell whether there is a straggler.")
    found += [
        f"Suspect: {in_full(entry)} is {milliseconds(entry['late_ms'])} late {how_often(entry)}, "
        f"but this is not certain: {entry['doubt']}. {entry.get('gpu_state') or ''}".strip()
        for entry in report["suspects"][:MAX_NAMED]
    ]
    found += report["missing"]
    if report["suspects"] and not report["missing"]:
        found.append("To find out, run the job on other GPUs. A delay that stays with the rank is the program's.")
    if stalls := report["scattered_stalls"]:
        found.append(
            f"Ranks stall in turn, by up to {milliseconds(max(entry['late_ms'] for entry in stalls))}, and none stands "
            f"out, so look at what all do, such as garbage collection or data loading: {some(map(who, stalls))}."
        )
    if report["skew"] and report["conclusion"] == "none":
        found.append(
            f"{who(report['skew'][0])} is {milliseconds(report['skew'][0]['late_ms'])} behind in each step, "
            "which is within what healthy ranks differ by."
        )
    found += [
        f"Slow link at {some(link['hosts'])}: {plural(link['communicators'], 'communicator')} of "
        f"{link['communicator']} took {link['times_slower']:.1f} times as long as others of the same shape."
        for link in report["slow_links"]
    ]
    if report["slow_stages"]:
        found.append(
            f"A whole pipeline stage is late, so the split is uneven: {some(map(who, report['slow_stages']))}."
        )
    return found


def victims(report: Mapping[str, Any]) -> list[str]:
    alike = defaultdict(list)
    for victim in report["victims"]:
        chain = ", which waited for ".join(map(who, victim["chain"]))
        alike[f"{victim['waited']}{f' for {chain}' if chain else ''}"].append(victim)
    return [f"{_by_host(entries)} waited {why}." for why, entries in alike.items()]


def _by_host(entries: list[Mapping[str, Any]]) -> str:
    pids = defaultdict(list)
    if any(entry["pid"] is None for entry in entries):
        return some(map(who, entries))
    for entry in sorted(entries, key=lambda entry: (entry["host"], entry["pid"])):
        pids[entry["host"]].append(str(entry["pid"]))
    return some(f"{'pids' if len(own) > 1 else 'pid'} {some(own)} on {host}" for host, own in pids.items())


def completeness(report: Mapping[str, Any]) -> list[str]:
    loss = report["loss"] or {"lost": 0, "silent_ranks": 0}
    parts = [f"{plural(report['records'], 'record')} from {plural(report['processes'], 'process')}"]
    parts += [f" on {plural(report['hosts'], 'host')}"] if report["hosts"] else []
    parts += [f", in {plural(report['communicators'], 'communicator')}"] if report["communicators"] else []
    if count := report["flight_recorder_dumps"]:
        parts.append(f", with {plural(count, 'Flight Recorder dump')}")
    lines = ["".join(parts) + "."]
    if loss["lost"]:
        most = "Most records were lost" if loss["lost"] > loss["expected"] / 2 else "Lost"
        share = loss["lost"] / loss["expected"]
        lines.append(f"{most}: {loss['lost']:,} of {loss['expected']:,} ({share:.0%}). {loss['advice']}".strip())
    if loss["silent_ranks"]:
        lines.append(f"{plural(loss['silent_ranks'], 'rank')} left no record, and cannot be judged.")
    if report["skipped"]:
        lines.append(f"Skipped: {', '.join(f'{n:,} {kind}' for kind, n in report['skipped_by_cause'].items() if n)}.")
    return lines


def tables(report: Mapping[str, Any]) -> dict[str, list[list[str]]]:
    """By title; the first row is the heading."""
    collectives = [
        [
            row["collective"],
            f"{row['kind']}, {row['ranks']} ranks",
            size(row["bytes"]),
            f"{row['count']:,}",
            milliseconds(row["time_us"] / 1000),
            f"{row['busbw_gbs']:.4g}",
        ]
        for row in report["bandwidth"]
    ]
    messages = [
        [
            row["operation"],
            size(row["bytes"]),
            f"{row['count']:,}",
            milliseconds(row["time_us"] / 1000),
            f"{row['best_gbs']:.4g}",
        ]
        for row in report["p2p"]
    ]
    found = {
        "Bandwidth, on the last rank to arrive": [
            ["Collective", "Communicator", "Size", "Count", "Time", "Bus GB/s"],
            *collectives,
        ],
        "Sends and receives": [["Operation", "Size", "Count", "Time with waiting", "Best GB/s"], *messages],
    }
    return {title: rows for title, rows in found.items() if len(rows) > 1}
