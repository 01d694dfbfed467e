"""What every host of the cluster needs."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _hosts_file
from ._files import read_text
from ._host import Host

HOSTS = Path("/etc/hosts")


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    present = parameters["state"] == "present"
    if present:
        host.packages(parameters["packages"])
    host.files(parameters["files"], present=present)

    before = read_text(HOSTS)
    if present and parameters["host_table"]:
        after = _hosts_file.with_cluster(before, parameters["host_table"], parameters["own_names"])
    else:
        after = _hosts_file.without_cluster(before)
    if after != before:
        host.file(HOSTS.resolve(), after)

    for unit in parameters["services"] if present else ():
        host.service(unit)
    for unit in sorted({entry["restarts"] for entry in parameters["files"] if entry["restarts"]}):
        host.refresh(unit)
