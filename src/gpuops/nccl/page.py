"""The report as one self-contained page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ..pages import chart, render
from . import verdict


def html(report: Mapping[str, Any], subject: str) -> str:
    curves = defaultdict(list)
    for row in report["bandwidth"]:
        curves[f"{row['collective']}, {row['kind']}, {row['ranks']} ranks"].append((row["bytes"], row["busbw_gbs"]))
    waits = sorted(wait for row in report["heat"]["rows"] for wait in row["waits_ms"] if wait is not None)
    return render(
        "nccl.html",
        title=f"NCCL report: {subject}",
        report=report,
        late={(entry["host"], entry["pid"]) for entry in report["stragglers"]},
        # One stall must not wash out the rest.
        darkest=max(waits[len(waits) * 98 // 100] if waits else 0, 0.001),
        victims=verdict.victims(report),
        completeness=verdict.completeness(report),
        tables=verdict.tables(report),
        bandwidth=chart(curves, "Message size", "Bus bandwidth, GB/s", x_format=verdict.size, log_x=True),
        milliseconds=verdict.milliseconds,
    )
