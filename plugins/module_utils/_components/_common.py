"""What every host of the cluster needs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._shared import hosts_file
from .._system._files import read_text
from .._system._host import Component, Host, marked_json

HOSTS = hosts_file.HOSTS
CLOUD_INIT = Path("/etc/cloud/cloud.cfg")
BOOT_UNIT, BOOT_TABLE = "gpuops-hosts.service", Path("/etc/gpuops/hosts.json")


class Parameters(Component):
    units: list[str]
    host_table: str
    own_names: list[str]
    boot_files: list[dict[str, Any]]  # they put the names back after cloud-init


def converge(host: Host, parameters: Parameters) -> None:
    present = parameters["state"] == "present"
    if present:
        host.packages(parameters["packages"])
    host.files(parameters["files"], present=present)

    before = read_text(HOSTS)
    if present and parameters["host_table"]:
        after = hosts_file.with_cluster(before, parameters["host_table"], parameters["own_names"])
    else:
        after = hosts_file.without_cluster(before)
    if after != before:
        host.edit(HOSTS, after)

    if not present or (parameters["host_table"] and CLOUD_INIT.exists()):
        _restore_names_at_boot(host, parameters, present=present)
    for unit in parameters["units"] if present else ():
        host.service(unit)
    for unit in sorted({entry["restarts"] for entry in parameters["files"] if entry["restarts"]}):
        host.refresh(unit)


def _restore_names_at_boot(host: Host, parameters: Parameters, *, present: bool) -> None:
    """User-data and vendor-data can make cloud-init rewrite /etc/hosts at each boot, whatever its own settings say."""
    if not present and BOOT_TABLE.exists():
        host.disable(BOOT_UNIT)
    table = marked_json(1, table=parameters["host_table"], own_names=parameters["own_names"])
    host.file(BOOT_TABLE, table if present else None)
    host.files(parameters["boot_files"], present=present)
    if present and parameters["boot_files"]:
        host.enable(BOOT_UNIT)
