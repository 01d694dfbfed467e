"""A job's report as one self-contained page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..errors import Failure
from ..pages import COLOURS, chart, render
from . import compare, verdict
from .sources import Sources

# By title: the series, and the factor to the title's unit.
PLOTS = {
    "Utilisation, %": ("gpu_utilization:ratio", 100),
    "Tensor activity, %": ("gpu_tensor_active:ratio", 100),
    "Clock, MHz": ("gpu_clock:hertz", 1e-6),
    "Temperature, C": ("gpu_temperature:celsius", 1),
    "Power, W": ("gpu_power:watts", 1),
    "Memory, GiB": ("gpu_memory_used:bytes", 2**-30),
}


def html(report: Mapping[str, Any], sources: Sources) -> str:
    missing = list(report["missing"])
    try:
        plots = {title: plot for title in PLOTS if (plot := _plot(title, report, sources))}
    except Failure as failure:
        plots, missing = {}, [*missing, f"Plots: {failure}"]
    return render(
        "job.html",
        title=verdict.heading(report),
        report=report,
        bad=bool(
            report["who"] != "nobody"
            or report["stragglers"]
            or any(gpu["throttled"] or gpu["errors"] for gpu in report["gpus"])
        ),
        history=verdict.history(report),
        gpus=verdict.gpu_table(report),
        comparison=compare.table(report) if "comparison" in report else None,
        plots=plots,
        missing=missing,
    )


def _plot(title: str, report: Mapping[str, Any], sources: Sources) -> dict[str, Any] | None:
    """Of many GPUs, the range of all, and the suspects one by one."""
    if not sources.prometheus or not sources.measures or not report["gpus"]:
        return None
    series, factor = PLOTS[title]
    shown = names = {gpu["uuid"]: verdict.name(gpu) for gpu in report["gpus"]}
    curves = {}
    if len(names) > len(COLOURS):
        curves = sources.prometheus.curves(series, names, *sources.span, each=False)
        suspects = [late["uuid"] for late in report["stragglers"]] + [
            g["uuid"] for g in report["gpus"] if g["throttled"]
        ]
        shown = {
            uuid: names[uuid] for uuid in list(dict.fromkeys(filter(None, suspects)))[: len(COLOURS) - len(curves)]
        }
    if shown:
        curves.update(sorted(sources.prometheus.curves(series, shown, *sources.span, each=True).items()))
    scaled = {name: [(seconds / 60, value * factor) for seconds, value in curve] for name, curve in curves.items()}
    return chart(scaled, "Minutes", title)
