"""Runs side by side: as a table, as CSV, and as a page with the frontier."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .. import spreadsheet
from .results import PERCENTILES
from .runs import Run

X, Y = "tokens_per_s_per_user", "output_tokens_per_s_per_gpu"
RUN_COLUMNS = (
    "name",
    "state",
    "mode",
    "model",
    "input_length",
    "output_length",
    "gpus",
    "gen_gpus",
    "job",
    "directory",
)
POINT_COLUMNS = (
    *("concurrency", "output_tokens_per_s", Y, "output_tokens_per_s_per_gen_gpu", X),
    *(f"{metric}_p{rank}_ms" for metric in ("ttft", "tpot") for rank in PERCENTILES),
    *("requests", "failed", "on_frontier"),
)


def build(runs: list[Run]) -> dict[str, Any]:
    counts = Counter(run["name"] for run in runs)
    for number, run in enumerate(runs, 1):
        run["label"] = run["name"] if counts[run["name"]] == 1 else f"{run['name']} ({run['job'] or f'run {number}'})"
        for point in run["points"]:
            point["on_frontier"] = False
    for group in workloads(runs).values():
        # Failed requests end early, which flatters the rest.
        sound = [point for run in group for point in run["points"] if _drawn(point) and not point["failed"]]
        best = 0.0
        for point in sorted(sound, key=lambda point: (point[X], point[Y]), reverse=True):
            point["on_frontier"], best = point[Y] > best, max(best, point[Y])
    return {"runs": runs}


def _drawn(point: dict[str, Any]) -> bool:
    return bool(point[X] and point[Y])


def workloads(runs: list[Run]) -> dict[str, list[Run]]:
    """Only runs of one model, mode and lengths can be compared."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        lengths = f"{run['input_length']} in, {run['output_length']} out" if run["input_length"] else ""
        title = ", ".join(map(str, filter(None, (run["model"], run["mode"], lengths))))
        groups.setdefault(title or "Runs", []).append(run)
    return groups


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def table(runs: list[Run]) -> list[list[str]]:
    ranks = "/".join(f"p{rank}" for rank in PERCENTILES)
    rows = [
        [
            "Run",
            "GPUs",
            "Concurrency",
            "Tokens/s/GPU",
            "Tokens/s/user",
            f"TTFT ms {ranks}",
            f"TPOT ms {ranks}",
            "Failed",
            "Frontier",
        ]
    ]
    for run in runs:
        for point in run["points"]:
            times = (" / ".join(_figure(point[f"{m}_p{rank}_ms"]) for rank in PERCENTILES) for m in ("ttft", "tpot"))
            figures = [str(run["gpus"] or "-"), str(point["concurrency"]), _figure(point[Y]), _figure(point[X]), *times]
            rows.append(
                [run["label"], *figures, f"{point['failed']} of {point['requests']}", "yes" * point["on_frontier"]]
            )
    return rows


def notes(runs: list[Run]) -> dict[str, list[str]]:
    def each(texts: Any) -> list[str]:
        return [f"{run['label']}: {text}" for run in runs for text in texts(run)]

    def verdicts(run: Run) -> Iterator[str]:
        return (f"{worker}: {text}" for worker, found in run["nccl"].items() for text in found["verdict"])

    def state(run: Run) -> list[str]:
        return [] if run["state"] in ("COMPLETED", "UNKNOWN") else [f"{run['state']} {run['message']}".strip()]

    return {
        "Not completed": each(state),
        "NCCL": each(verdicts),
        "Accuracy": each(lambda run: (f"{name}: {score:.4f}" for name, score in run["accuracy"].items())),
        "Traces": each(lambda run: [f"{len(run['traces'])} in {run['directory']}"] if run["traces"] else []),
        "Not known": each(lambda run: run["missing"]),
    }


def as_csv(runs: list[Run]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*RUN_COLUMNS, *POINT_COLUMNS, "nccl"])
    for run in runs:
        late = " ".join(text for found in run["nccl"].values() for text in found["verdict"])
        # A run without results still has a row.
        for point in run["points"] or [{}]:
            cells = [*(run[key] for key in RUN_COLUMNS), *(point.get(key) for key in POINT_COLUMNS), late]
            writer.writerow(map(spreadsheet.cell, cells))
    return output.getvalue()


def html(runs: list[Run]) -> str:
    from ..pages import chart, render

    sections = []
    for title, group in workloads(runs).items():
        frontier = sorted((point[X], point[Y]) for run in group for point in run["points"] if point["on_frontier"])
        curves = {run["label"]: [(p[X], p[Y]) for p in run["points"] if _drawn(p)] for run in group}
        plot = chart(
            {name: curve for name, curve in curves.items() if curve},
            "Tokens/s per user",
            "Output tokens/s per GPU",
            band=frontier,
        )
        sections.append({"title": title, "plot": plot, "table": table(group)})
    return render("bench.html", title="Throughput against interactivity", sections=sections, notes=notes(runs))
