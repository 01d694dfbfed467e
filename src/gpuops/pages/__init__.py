"""Self-contained HTML pages: no script, nothing fetched, and every value escaped."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

WIDTH, HEIGHT = 640, 240
# Told apart by people with any kind of colour vision.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
Point = tuple[float, float]


def render(template: str, **values: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.get_template(template).render(values).encode(errors="replace").decode()


def _round_ticks(top: float) -> list[float]:
    unit = 10 ** math.floor(math.log10(top / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if top / (unit * factor) <= 5)
    return [step * number for number in range(math.ceil(top / step) + 1)]


def chart(
    curves: Mapping[str, Sequence[Point]],
    x_label: str,
    y_label: str,
    *,
    x_format: Callable[[float], str] = "{:g}".format,
    log_x: bool = False,
    band: Sequence[Point] = (),
) -> dict[str, Any] | None:
    """What the `chart` macro draws. `band` highlights some of the curves' points."""
    points = [point for curve in curves.values() for point in curve]
    if not points:
        return None

    def scaled(x: float) -> float:
        return math.log2(max(x, 1)) if log_x else x

    xs = [scaled(x) for x, _ in points]
    low, high = (math.floor(min(xs)) - 1, math.ceil(max(xs)) + 1) if log_x else (0, _round_ticks(max(xs) or 1)[-1])
    x_ticks = (
        [2.0**n for n in range(max(low, 0), int(high) + 1, int(high - low) // 7 + 1)] if log_x else _round_ticks(high)
    )
    y_ticks = _round_ticks(max(y for _, y in points) or 1)

    def place(x: float, y: float) -> Point:
        return round((scaled(x) - low) / (high - low) * WIDTH, 1), round(HEIGHT - y / y_ticks[-1] * HEIGHT, 1)

    return {
        "width": WIDTH,
        "height": HEIGHT,
        "x_label": x_label,
        "y_label": y_label,
        "x_ticks": [(place(x, 0)[0], x_format(x)) for x in x_ticks],
        "y_ticks": [(place(0, y)[1], f"{y:g}") for y in y_ticks],
        "band": [place(*point) for point in band],
        "curves": [
            {"name": name, "colour": COLOURS[number % len(COLOURS)], "points": [place(*point) for point in curve]}
            for number, (name, curve) in enumerate(curves.items())
        ],
    }
