"""Metrics in Prometheus's text format, left for the node exporter to serve."""

from __future__ import annotations

from .. import files, paths
from ..text import printable

MAX_LABEL = 300


class Metrics:
    def __init__(self) -> None:
        self._families: dict[str, dict[str, float]] = {}

    def add(self, name: str, value: float, /, **labels: object) -> None:
        """Values with the same labels are summed, since one repeated series would spoil the whole scrape."""
        series = self._families.setdefault(f"gpuops_{name}", {})
        key = ",".join(f'{label}="{_escaped(str(text))}"' for label, text in labels.items() if text is not None)
        series[key] = series.get(key, 0) + value

    def __str__(self) -> str:
        lines = []
        for name, series in self._families.items():
            lines.append(f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}")
            lines += [f"{name}{{{labels}}} {value}" for labels, value in series.items()]
        return "".join(f"{line}\n" for line in lines)

    def publish(self, source: str) -> None:
        if paths.METRICS.is_dir():
            files.replace(paths.METRICS / f"gpuops-{source}.prom", str(self))


def _escaped(text: str) -> str:
    return printable(text[:MAX_LABEL]).replace("\\", "\\\\").replace('"', '\\"')
