"""What differs between two jobs."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..text import some

Report = Mapping[str, Any]
LEAST_CHANGE = 0.03


class Measure(NamedTuple):
    title: str
    read: Callable[[Report], float | None]
    show: Callable[[float], str]
    floor: float  # a change is measured against at least this, so that 0.1% against 0.3% of I/O wait is none


def _of_gpus(key: str, combine: Callable[[list[float]], float] = statistics.fmean) -> Callable[[Report], float | None]:
    def read(report: Report) -> float | None:
        values = [gpu[key] for gpu in report["gpus"] if gpu[key] is not None]
        return combine(values) if values else None

    return read


def _throttled(report: Report) -> float | None:
    return max((share or 0 for gpu in report["gpus"] for share in gpu["throttled"].values()), default=0)


_percent, _megahertz = "{:.0%}".format, lambda value: f"{value / 1e6:,.0f} MHz"


def _rate(value: float) -> str:
    return f"{value / 1e9:.3g} GB/s"


MEASURES = (
    Measure("GPUs", lambda report: len(report["gpus"]) if report["gpus"] or report["kernels"] else None, str, 1),
    Measure("CPUs", lambda report: report["cpus"], str, 1),
    Measure("GPU utilisation", _of_gpus("utilization"), _percent, 0.2),
    Measure("Tensor activity", _of_gpus("tensor_active"), _percent, 0.2),
    Measure("Mean clock", _of_gpus("clock_hertz"), _megahertz, 1),
    Measure("Slowest GPU's clock", _of_gpus("clock_hertz", min), _megahertz, 1),
    Measure("Most throttled GPU's time", _throttled, _percent, 1),
    Measure("NVLink per GPU", _of_gpus("nvlink_bytes_per_second"), _rate, 1e9),
    Measure("RDMA per node", lambda report: report["rdma_bytes_per_second"], _rate, 1e9),
    Measure("Ethernet per node", lambda report: report["ethernet_bytes_per_second"], _rate, 1e9),
    Measure("I/O wait", lambda report: report["io_wait"], _percent, 0.25),
)
SET_UP: dict[str, Callable[[Report], set[str]]] = {
    "GPU model": lambda report: {gpu["model"] for gpu in report["gpus"]} - {None},
    "Driver": lambda report: set(report["drivers"]),
    "Kernel": lambda report: set(report["kernels"]),
    "Nodes": lambda report: set(report["nodes"]),
}


def compare(this: Report, other: Report) -> dict[str, Any]:
    """Measured differences come first, the largest on top; then those of the set-up, which have no size."""
    measured: list[dict[str, Any]] = []
    set_up, unknown = [], []
    for measure in MEASURES:
        ours, theirs = measure.read(this), measure.read(other)
        if ours is None or theirs is None:
            unknown.append(measure.title)
        elif (size := abs(ours - theirs) / max(ours, theirs, measure.floor)) >= LEAST_CHANGE:
            measured.append(
                {
                    "what": measure.title,
                    "this": measure.show(ours),
                    "other": measure.show(theirs),
                    "size": round(size, 3),
                }
            )
    for title, read in SET_UP.items():
        here, there = read(this), read(other)
        if not here or not there:
            unknown.append(title)
        elif here != there:
            # Of many nodes, only those that the jobs do not share.
            common, prefix = (here & there, "shared, and ") if title == "Nodes" and here & there else (set(), "")
            shown = [
                f"{f'{len(common)} ' if common else ''}{prefix}{some(sorted(side - common)) or 'no other'}"
                for side in (here, there)
            ]
            set_up.append({"what": title, "this": shown[0], "other": shown[1], "size": None})
    return {
        "job": other["job"],
        "seconds": other["seconds"],
        "differences": [*sorted(measured, key=lambda row: row["size"], reverse=True), *set_up],
        "not_compared": unknown,
    }


def table(report: Report) -> list[list[str]]:
    comparison = report["comparison"]
    rows = [[row["what"], row["this"], row["other"]] for row in comparison["differences"]]
    return [["", f"Job {report['job']}", f"Job {comparison['job']}"], *(rows or [["Nothing known differs", "", ""]])]
