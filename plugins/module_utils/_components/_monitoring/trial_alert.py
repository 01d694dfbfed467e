"""Sends an alert through the running Alertmanager, and sees whether its receivers take it."""

from __future__ import annotations

import json
import re
import time
from typing import Any, NamedTuple, TypedDict

from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import wait_for
from ..._system._host import Host
from . import daemon
from .alertmanager import PASSWORD

SHORTEST_TIMEOUT, MARGIN = 10, 3  # a request is cut off after group_interval, but not sooner than this
UNITS = {"y": 365 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}


class Parameters(TypedDict):
    address: str
    unit: str
    cluster: str
    severity: str
    ways: dict[str, int]  # by receiver, how many addresses, channels and the like it has


class _Counts(NamedTuple):
    started: float  # messages
    ended: float  # requests, well or badly
    failed: float


def send(host: Host, parameters: Parameters) -> dict[str, Any]:
    if not host.intend("send a test alert"):
        return {}
    address = f"admin:{_files.read_text(PASSWORD).strip()}@{parameters['address']}"
    configuration = _json(address, "status")["config"]["original"]
    wait, interval = (_longest(configuration, setting) for setting in ("group_wait", "group_interval"))
    timeout = max(interval, SHORTEST_TIMEOUT) + MARGIN
    before = _counts_at_rest(address)
    name = _post(address, parameters, lasts=wait + interval + timeout)
    only_it = f"?filter=alertname%3D%22{name}%22"
    (taken,) = _json(address, f"alerts{only_it}")
    receivers = sorted({receiver["name"] for receiver in taken["receivers"]} - {"nobody"})
    if not receivers or taken["status"]["state"] == "suppressed":
        raise Failure(
            f"an alert of severity {parameters['severity']} reaches nobody; see gpuops_alertmanager_receivers"
        )

    # Alertmanager counts the messages of all alerts together. So this one has arrived only when its time to leave has
    # passed, no request is under way, and none has failed.
    time.sleep(wait + MARGIN)
    if not all("alertname" in group["labels"] for group in _json(address, f"alerts/groups{only_it}")):
        time.sleep(interval)  # it has joined a group that is older

    def under_way() -> str:
        now = _counts(address)
        if now.failed > before.failed:
            log = _systemd.log(parameters["unit"], lines=3)
            raise Failure(f"a message was not delivered while the test alert was sent. Alertmanager's log ends:\n{log}")
        return "a request is under way" if now.started - before.started > now.ended - before.ended else ""

    # A message that needs no request counts as started for ever. One that hangs has failed by the timeout.
    wait_for(under_way, timeout)
    ended, due = _counts(address).ended - before.ended, sum(parameters["ways"].get(name, 1) for name in receivers)
    if ended < due:
        raise Failure(f"only {ended:.0f} of {due} messages with the test alert were delivered")
    return {"alert": name, "receivers": receivers}


def _json(address: str, path: str) -> Any:
    return json.loads(daemon.page(address, f"/api/v2/{path}"))


def _longest(configuration: str, setting: str) -> float:
    """In seconds, of all routes."""
    return max(
        sum(int(count) * UNITS[unit] for count, unit in re.findall(r"(\d+)([a-z]+)", duration))
        for duration in re.findall(rf"(?m)^ +{setting}: (\w+)$", configuration)
    )


def _post(address: str, parameters: Parameters, lasts: float) -> str:
    # A name of its own, or it would wait for the group of an earlier one.
    name = time.strftime("TestAlert%H%M%S", time.gmtime())
    alert = {
        "labels": {"alertname": name, "cluster": parameters["cluster"], "severity": parameters["severity"]},
        "annotations": {"summary": "This is a test from the playbook verify. Nothing is wrong."},
        "endsAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + lasts)),
    }
    daemon.page(address, "/api/v2/alerts", post=[alert])
    return name


def _counts(address: str) -> _Counts:
    metrics = daemon.page(address, "/metrics")
    return _Counts(
        *(
            sum(map(float, re.findall(rf"(?m)^alertmanager_{name}_total\b.* (\S+)$", metrics)))
            for name in ("notifications", "notification_requests", "notification_requests_failed")
        )
    )


def _counts_at_rest(address: str) -> _Counts:
    """A request that is under way now would later hide ours."""
    readings = []
    for _ in range(5):
        readings.append(_counts(address))
        time.sleep(0.3)
    return min(reversed(readings), key=lambda counts: counts.started - counts.ended)
