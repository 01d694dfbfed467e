"""gpuops usage."""

from __future__ import annotations

import argparse
import csv
import io
import json
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .. import files, period, slurm, spreadsheet, terminal
from ..errors import BadInput
from ..text import plural, printable
from . import head, report

DEFAULT_DAYS = 30
HEADINGS = {
    "gpu_hours": "GPU hours",
    "idle_gpu_hours": "idle",
    "lost_gpu_hours": "lost to faults",
    "unmeasured_gpu_hours": "unmeasured",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--by", choices=report.GROUPINGS, default="user", help="default: user")
    parser.add_argument("--since", metavar="TIME", type=period.moment, help=f"{period.FORMS} (default: 30d)")
    parser.add_argument("--until", metavar="TIME", type=period.moment, help="the same; a date means its start")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", metavar="FILE", type=Path, nargs="?", const=Path("-"), help="write or print CSV")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    until = min(time.time(), time.time() if options.until is None else options.until)
    since = until - DEFAULT_DAYS * files.DAY if options.since is None else options.since
    if since >= until:
        raise BadInput("--since must be earlier than --until, and in the past")
    slurm.forget_callers_defaults()
    result = head.ask("usage", by=options.by, since=since, until=until)
    if options.json:
        print(json.dumps(result, indent=1))
    elif options.csv:
        if options.csv == Path("-"):
            sys.stdout.buffer.write(as_csv(result).encode(errors="replace"))
        else:  # with the mark by which Excel knows UTF-8
            options.csv.write_bytes(as_csv(result).encode("utf-8-sig", errors="replace"))
        for line in (*result["missing"], *result["notes"]):
            print(f"gpuops: {printable(line)}", file=sys.stderr)
    else:
        terminal.lines(lines(result))
        terminal.section("Not known", [*result["missing"], *result["notes"]])
    return int(bool(result["missing"]))


def as_csv(result: Mapping[str, Any]) -> str:
    writer = csv.writer(output := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["name", *HEADINGS, "runs"])
    writer.writerows([spreadsheet.name(row["name"]), *map(row.get, HEADINGS), row["runs"]] for row in result["rows"])
    return output.getvalue()


def lines(result: Mapping[str, Any]) -> Iterator[str]:
    whose = "Your" if result["own_rows_only"] else "All"
    yield f"{whose} jobs with GPUs, from {period.shown(result['since'])} to {period.shown(result['until'])}"
    rows = result["rows"]
    total = [{"name": "(total)", **{key: sum(row[key] for row in rows) for key in HEADINGS}}] * (len(rows) > 1)
    cells = [
        [printable(str(row["name"])) or "(none)", *(_hours(row, key) for key in HEADINGS)] for row in (*rows, *total)
    ]
    headings = [result["by"], *(heading.rjust(12) for heading in HEADINGS.values())]
    yield from terminal.table([headings, *cells]) if rows else ["There were none."]
    yield ""
    yield from _cluster(result["cluster"], (result["until"] - result["since"]) / 3600)


def _hours(row: Mapping[str, Any], key: str) -> str:
    never_measured = key == "idle_gpu_hours" and row["unmeasured_gpu_hours"] >= row["gpu_hours"] > 0
    return ("unknown" if never_measured else f"{row[key]:,.2f}").rjust(max(len(HEADINGS[key]), 12))


def _cluster(cluster: Mapping[str, Any], hours: float) -> Iterator[str]:
    if cluster["availability"] is None:
        yield "Availability: not measured."
    else:
        measured = cluster["measured_hours"]
        partly = f", in the {period.duration(measured * 3600)} that were measured" * (measured < 0.99 * hours)
        yield f"Availability: {cluster['availability']:.2%} of GPU time{partly}."
    parts = ["not recorded" if cluster["faults"] is None else plural(cluster["faults"], "incident")]
    for key, words in (("between_faults", "mean time between faults"), ("to_repair", "mean time to repair")):
        if (value := cluster[f"mean_hours_{key}"]) is not None:
            parts.append(f"{words} {period.duration(value * 3600)}")
    yield f"Hardware faults: {'; '.join(parts)}."
