"""An nftables table of our own, which only ever drops packets to our ports."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import _units
from .._commands import NOT_FOUND, attempt, complaint
from .._errors import Failure
from .._host import Host

UNIT = "gpuops-firewall.service"
RULES = Path("/etc/gpuops/firewall.nft")


def converge(host: Host, parameters: Mapping[str, Any]) -> None:
    files = [*parameters["files"], {"path": str(RULES), "content": parameters["rules"], "restarts": UNIT}]
    if parameters["state"] == "present":
        host.packages(parameters["packages"])
        trial = attempt("nft", "--check", "--file", "-", stdin=parameters["rules"])
        if trial.returncode and not (trial.returncode == NOT_FOUND and host.check_mode):
            raise Failure(f"nft refuses the table, so nothing was changed: {complaint(trial)}")
        if attempt("nft", "--terse", "list", "table", "inet", "gpuops").returncode:
            host.owe_restart(UNIT)
    _units.converge(host, {"state": parameters["state"], "files": files, "units": [UNIT], "outputs": []})
