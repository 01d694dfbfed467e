"""The node exporter, which also serves the metrics that gpuops leaves in its text file directory."""

from __future__ import annotations

from ..._system import _systemd
from ..._system._host import Component, Host
from . import daemon, gate


class Parameters(Component):
    port: gate.Port
    unit: str
    user: str


def converge(host: Host, parameters: Parameters) -> None:
    unit = parameters["unit"]
    if parameters["state"] == "absent":
        gate.close_port(host, parameters["port"])
        daemon.remove(host, unit, parameters["files"])
        host.give_back(unit)
        return
    if not daemon.is_ours(unit):
        host.borrow(unit)
        if _systemd.state(unit).active:
            host.warnings.append(f"{unit} is taken over; name a Prometheus that scrapes it in gpuops_firewall_allow")
    host.packages(parameters["packages"])
    host.system_user(parameters["user"])
    host.files(parameters["files"])
    host.service(unit, daemon.page_problem(gate.behind(parameters["port"]["address"]), "/metrics"))
    gate.open_port(host, parameters["port"], "/metrics")
