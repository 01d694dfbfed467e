"""What each host is called in Slurm and in /etc/hosts."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...module_utils._components._records import Record
from ...module_utils._shared.errors import Failure
from ...module_utils._shared.hostlist import natural_order
from .._checks._rules import NAME
from .._model._problems import Problems
from .._model._settings import Settings

RESERVED = ("all", "default", "localhost")
NO_NAME = re.compile(r"[\d.]+|.*:.*|localhost")


def node_name(inventory_name: str, settings: Settings, hostname: str) -> str:
    """The inventory name without its domain, so that sinfo and --limit agree."""
    no_name = NO_NAME.fullmatch(inventory_name)
    name = str(settings.node_name or (hostname if no_name else inventory_name.partition(".")[0]))
    if not NAME.fullmatch(hostname) or hostname.lower() in RESERVED:
        raise Failure(f"its host name is {hostname!r}; give it one of its own with hostnamectl set-hostname")
    if not NAME.fullmatch(name) or name.lower() in RESERVED:
        raise Failure(f"Slurm cannot call a node {name!r}; set gpuops_node_name")
    return name


def of_booted_node(inventory_name: str, settings: Settings) -> str:
    """The node takes this as its host name."""
    if NO_NAME.fullmatch(inventory_name) and not settings.node_name:
        raise Failure("a booted node gets its name from the inventory; list it by name, or set gpuops_node_name")
    return str(settings.node_name or inventory_name.partition(".")[0])


def check_unique(records: Mapping[str, Record], node_names: Mapping[str, str], problems: Problems) -> None:
    holders: dict[str, list[str]] = {}
    for host, record in records.items():
        for label in {record["hostname"].lower(), node_names[host].lower(), record["address"]}:
            holders.setdefault(label, []).append(host)
    for label, hosts in holders.items():
        if len(hosts) == 1:
            continue
        if all(records[host]["address"] == label for host in hosts):
            fix = f"have the same address, {label}; list each machine once, or set gpuops_address"
        elif all(records[host]["hostname"].lower() == label for host in hosts):
            fix = f"have the same host name, {label}; rename one with hostnamectl set-hostname"
        else:
            fix = f"would all answer to the name {label}; set gpuops_node_name on one"
        problems.add(fix, *hosts)


def host_table(records: Mapping[str, Record], node_names: Mapping[str, str]) -> str:
    """Lines for /etc/hosts."""
    rows = (
        (records[host]["address"], *dict.fromkeys((records[host]["hostname"], node_names[host])))
        for host in sorted(records, key=natural_order)
    )
    return "".join(" ".join(row) + "\n" for row in rows)
