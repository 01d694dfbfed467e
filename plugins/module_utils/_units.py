"""Components that are no more than files and systemd units."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._host import Host


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    if parameters["state"] == "absent":
        for unit in parameters["units"]:
            host.disable(unit)
        host.files([{"path": entry["path"]} for entry in parameters["files"]], present=False)
        for path in parameters["outputs"]:
            host.file(Path(path), None, save_original=False)
        return
    host.files(parameters["files"])
    for unit in parameters["units"]:
        host.service(unit)
