"""An nftables table of our own, which only ever drops packets to our ports."""

from __future__ import annotations

from pathlib import Path

from .._shared.errors import Failure
from .._system._commands import NOT_FOUND, attempt, complaint
from .._system._host import Component, Host
from . import _software

UNIT = "gpuops-firewall.service"
RULES = Path("/etc/gpuops/firewall.nft")


class Parameters(Component):
    rules: str


def converge(host: Host, parameters: Parameters) -> None:
    if parameters["state"] == "present":
        host.packages(parameters["packages"])
        trial = attempt("nft", "--check", "--file", "-", stdin=parameters["rules"])
        if trial.returncode and not (trial.returncode == NOT_FOUND and host.check_mode):
            raise Failure(f"nft refuses the table, so nothing was changed: {complaint(trial)}")
        if attempt("nft", "--terse", "list", "table", "inet", "gpuops").returncode:
            host.owe_restart(UNIT)
    files = [*parameters["files"], {"path": str(RULES), "content": parameters["rules"], "restarts": UNIT}]
    _software.converge(
        host,
        _software.Parameters(
            state=parameters["state"], packages=[], files=files, sources=[], name="firewall", units=[UNIT]
        ),
    )
