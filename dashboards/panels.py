"""The three kinds of panel, and the frame around them."""

from __future__ import annotations

import re
from typing import Any

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as common_models
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

SOURCE = models.DataSourceRef(type_val="prometheus", uid="${source}")
NEUTRAL = dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color("text")


def _query(expression: str) -> prometheus.Dataquery:
    """Every series is taken from the chosen cluster."""
    scoped = re.sub(
        r"(gpuops:[\w:]+)(?:\{([^}]*)\})?",
        lambda series: f'{series[1]}{{cluster="$cluster"{f",{series[2]}" if series[2] else ""}}}',
        expression,
    )
    return prometheus.Dataquery().expr(scoped).datasource(SOURCE)


def number(title: str, unit: str, expression: str) -> stat.Panel:
    panel = stat.Panel().title(title).unit(unit).datasource(SOURCE).span(4).height(4).color_scheme(NEUTRAL)
    return panel.with_target(_query(expression).instant().ref_id("A"))


def graph(title: str, unit: str, curves: dict[str, str]) -> timeseries.Panel:
    """`curves` has the expressions by their legend."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(common_models.LegendDisplayMode.LIST)
    panel = timeseries.Panel().title(title).unit(unit).datasource(SOURCE).span(12).height(8).min(0).legend(legend)
    for letter, (name, expression) in zip("ABCD", curves.items()):
        panel.with_target(_query(expression).legend_format(name).range().ref_id(letter))
    return panel


def listing(title: str, value: str, expression: str, unit: str = "none") -> table.Panel:
    """`value` is the heading of the values' column; without one they are hidden."""
    options: dict[str, Any] = {"excludeByName": {"Time": True, "Value": not value}, "renameByName": {"Value": value}}
    panel = table.Panel().title(title).unit(unit).datasource(SOURCE).span(12).height(8).no_value("none")
    panel.with_transformation(models.DataTransformerConfig(id_val="organize", options=options))
    return panel.with_target(_query(expression).instant().format(PromQueryFormat.TABLE).ref_id("A"))


def board(name: str, choices: dict[str, str], *panels: Any) -> models.Dashboard:
    """`choices` has, by label, the series whose values of it the reader picks from."""
    link = dashboard.DashboardLink("GPU cluster").type(models.DashboardLinkType.DASHBOARDS).tags(["gpuops"])
    builder = dashboard.Dashboard(f"GPU cluster: {name}").uid(f"gpuops-{name}").tags(["gpuops"]).timezone("browser")
    builder.time("now-6h", "now").refresh("1m").tooltip(models.DashboardCursorSync.CROSSHAIR).link(link.keep_time(True))
    builder.with_variable(dashboard.DatasourceVariable("source").type("prometheus"))
    for label, series in {"cluster": "gpuops:exporter:up", **choices}.items():
        variable = dashboard.QueryVariable(label).datasource(SOURCE).query(f"label_values({series}, {label})")
        order = models.VariableSort.NUMERICAL_DESC if label == "job_id" else models.VariableSort.NUMERICAL_ASC
        builder.with_variable(variable.refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED).sort(order))
    for position, panel in enumerate(panels, 1):
        builder.with_panel(panel.id(position))
    return builder.build()
