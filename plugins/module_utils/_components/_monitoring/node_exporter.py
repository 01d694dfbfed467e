"""The node exporter, which also serves the metrics that gpuops leaves in its text file directory."""

from __future__ import annotations

from ..._system import _systemd
from ..._system._host import Component, Host
from . import daemon, gate

UNIT = "prometheus-node-exporter.service"


class Parameters(Component):
    port: gate.Port
    user: str


def converge(host: Host, parameters: Parameters) -> None:
    if parameters["state"] == "absent":
        gate.close_port(host, parameters["port"])
        daemon.remove(host, UNIT, parameters["files"])
        host.give_back(UNIT)
        return
    if not daemon.is_ours(UNIT):
        host.borrow(UNIT)
        if _systemd.state(UNIT).active:
            host.warnings.append(f"{UNIT} is taken over; name a Prometheus that scrapes it in gpuops_firewall_allow")
    host.packages(parameters["packages"])
    host.system_user(parameters["user"])
    host.files(parameters["files"])
    host.service(UNIT, daemon.page_problem(gate.behind(parameters["port"]["address"]), "/metrics"))
    gate.open_port(host, parameters["port"], "/metrics")
