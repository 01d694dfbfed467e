"""The report's findings in plain words."""

from __future__ import annotations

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


def who(entry: Mapping[str, Any]) -> str:
    return f"pid {entry['pid']} on {entry['host']}"


def how_often(entry: Mapping[str, Any]) -> str:
    if entry["times_late"] >= 0.9 * entry["operations"]:
        return "each step"
    return f"in {entry['times_late']:,} of {entry['operations']:,} collectives"


def sentences(report: Mapping[str, Any]) -> list[str]:
    found = [
        f"{who(entry)} (rank {entry['rank']} of {entry['communicator']}) is {milliseconds(entry['late_ms'])} late "
        f"{how_often(entry)}. That costs the job up to {entry['cost_s']:,.1f} s, {entry['cost_share']:.0%} of its time."
        for entry in report["stragglers"][:MAX_NAMED]
    ]
    if rest := report["stragglers"][MAX_NAMED:]:
        found.append(f"Also late: {some(map(who, rest))}.")
    return found + without_stragglers(report)


def without_stragglers(report: Mapping[str, Any]) -> list[str]:
    found = []
    if not report["stragglers"]:
        unknown = "No straggler can be named: too few collectives were recorded by more than one rank."
        found.append("No straggler: no process keeps the others waiting." if report["comparable"] else unknown)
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
    for entry in sorted(entries, key=lambda entry: (entry["host"], entry["pid"])):
        pids[entry["host"]].append(str(entry["pid"]))
    return some(f"{'pids' if len(own) > 1 else 'pid'} {some(own)} on {host}" for host, own in pids.items())


def completeness(report: Mapping[str, Any]) -> list[str]:
    loss = report["loss"]
    lines = [
        f"{plural(report['records'], 'record')} from {plural(report['processes'], 'process')} on "
        f"{plural(report['hosts'], 'host')}, in {plural(report['communicators'], 'communicator')}."
    ]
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
