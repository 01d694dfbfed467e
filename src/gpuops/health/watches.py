"""Reads the output of `dcgmi health -c`, as a table or as JSON."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..findings import FAIL, INFO, UNKNOWN, WARN, Finding
from . import diagnostic

_SEVERITIES = {"Healthy": INFO, "Warning": WARN, "Failure": FAIL}


def _overall(state: str) -> Finding:
    caveat = "; they can miss a GPU that awaits a reset" if state == "Healthy" else ""
    return Finding(_SEVERITIES.get(state, UNKNOWN), f"DCGM's passive watches say {state}{caveat}")


def from_json(document: Mapping[str, Any]) -> list[Finding] | None:
    try:
        return [_overall(str(document["body"]["Overall Health"]["value"]))]
    except (KeyError, TypeError):
        return None


def from_table(text: str) -> list[Finding] | None:
    overall = re.search(r"\| *Overall Health *[|:] *(\w+)", text)
    if not overall:
        return [Finding(UNKNOWN, "DCGM's health report is cut short")] if "| Health Monitor Report" in text else None
    incidents: list[tuple[str, str, list[str]]] = []
    group, entity = "GPU", ""
    for name, cell in ((name.strip(), cell.strip()) for name, cell in diagnostic.rows(text[overall.end() :])):
        if number := re.fullmatch(r"(?:->|GPU ID:) *(\d{1,4})", name):
            entity = f"{group} {number[1]}"
        elif name and not name.startswith("-") and not cell:
            group = name
        if entity and cell in _SEVERITIES and (name.endswith("system") or name.startswith("GPU ID")):
            incidents.append((entity, _SEVERITIES[cell], [f"{name.lstrip('-> ')}:"] if name.endswith("system") else []))
        elif incidents and not name:
            incidents[-1][2].append(cell)
    details = [
        Finding(severity, f"{entity} {' '.join(words)}", int(entity[4:]) if re.fullmatch(r"GPU \d+", entity) else None)
        for entity, severity, words in incidents
    ]
    return [*details, _overall(overall[1])]
