"""What the monitoring host is to scrape, and who may reach the exporters."""

from __future__ import annotations

import json
import urllib.parse
from collections.abc import Mapping

from ...module_utils._components._records import Record
from ...module_utils._shared.hostlist import natural_order
from .._model import _components
from .._model._components import Component
from .._model._inventory import COMPUTE, LOGIN, Inventory
from .._software._survey import Survey
from ._types import Monitoring

PROMETHEUS_PORT = 9090


def exporters() -> list[Component]:
    return [component for component in _components.declared().values() if component.scrape]


def plan(inventory: Inventory, records: Mapping[str, Record], surveys: Mapping[str, Survey]) -> Monitoring:
    host = inventory.monitoring_host
    survey = surveys.get(host) or surveys[inventory.head].with_settings(vars(inventory.settings[host]))
    return at(survey, host, records[host]["address"]) if host in records else at(survey, None, None)


def at(survey: Survey, host: str | None, address: str | None) -> Monitoring:
    theirs = survey.settings.prometheus_url
    ours = f"http://{address}:{PROMETHEUS_PORT}" if address and survey.wanted["prometheus_server"] else None
    return Monitoring(survey, host, address, theirs or ours, urllib.parse.urlsplit(theirs or "").hostname)


def targets(inventory: Inventory, records: Mapping[str, Record], names: Mapping[str, str]) -> dict[str, str]:
    compute = set(inventory.groups[COMPUTE])
    by_kind = {
        "all": set(records),
        "slurm": inventory.slurm_hosts,
        "head": set(inventory.heads),
        "login": set(inventory.groups.get(LOGIN, ())),
        "compute": compute,
        "gpu": {host for host in compute & records.keys() if records[host]["gpus"]},
        "tcpxo": {host for host in compute & records.keys() if records[host].get("tcpxo")},
    }
    files = {}
    for exporter in exporters():
        job, port = exporter.scrape["job"], exporter.scrape["port"]
        hosts = {host for kind in exporter.hosts for host in by_kind[kind] if host in records}
        groups = (
            {
                "targets": [f"{records[host]['address']}:{port}"],
                "labels": {"cluster": inventory.shared.cluster_name, "node": names[host], "exporter": job},
            }
            for host in sorted(hosts, key=natural_order)
            if _components.is_on(exporter, inventory.settings[host])
        )
        files[f"targets/{job}.json"] = "[\n" + ",\n".join(map(json.dumps, groups)) + "\n]\n"
    return files
