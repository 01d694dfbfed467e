"""Sends an alert through the running Alertmanager, and sees whether its receivers take it."""

from __future__ import annotations

import json
import re
import time
from typing import Any, TypedDict

from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import wait_for
from ..._system._host import Host
from . import daemon
from .alertmanager import PASSWORD

SECONDS = 120


class Parameters(TypedDict):
    address: str
    unit: str
    cluster: str
    severity: str
    ways: dict[str, int]  # by receiver, how many addresses, channels and the like it has


def send(host: Host, parameters: Parameters) -> dict[str, Any]:
    if not host.intend("send a test alert"):
        return {}
    address, now = f"admin:{_files.read_text(PASSWORD).strip()}@{parameters['address']}", time.time()
    # A name of its own, or it would wait for the group of an earlier one.
    name = time.strftime("TestAlert%H%M%S", time.gmtime(now))
    alert = {
        "labels": {"alertname": name, "cluster": parameters["cluster"], "severity": parameters["severity"]},
        "annotations": {"summary": "This is a test from the playbook verify. Nothing is wrong."},
        "endsAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now + SECONDS)),
    }
    before = _counts(address)
    daemon.page(address, "/api/v2/alerts", post=[alert])
    (taken,) = json.loads(daemon.page(address, f"/api/v2/alerts?filter=alertname%3D%22{name}%22"))
    receivers = sorted({receiver["name"] for receiver in taken["receivers"]} - {"nobody"})
    if not receivers or taken["status"]["state"] == "suppressed":
        raise Failure(
            f"an alert of severity {parameters['severity']} reaches nobody; see gpuops_alertmanager_receivers"
        )

    due = sum(parameters["ways"].get(receiver, 1) for receiver in receivers)

    def undelivered() -> str:
        # Its duration is counted once a request has ended, well or badly.
        ended, failed = (after - earlier for after, earlier in zip(_counts(address), before))
        if failed:
            raise Failure(
                f"the test alert was not delivered. Its log ends:\n{_systemd.log(parameters['unit'], lines=3)}"
            )
        return "" if ended >= due else f"only {ended:.0f} of {due} messages with the test alert were delivered"

    if problem := wait_for(undelivered, SECONDS):
        raise Failure(f"{problem} within {SECONDS} s")
    return {"alert": name, "receivers": receivers}


def _counts(address: str) -> list[float]:
    metrics = daemon.page(address, "/metrics")
    return [
        sum(map(float, re.findall(rf"(?m)^alertmanager_notification_{name}\b.* (\S+)$", metrics)))
        for name in ("latency_seconds_count", "requests_failed_total")
    ]
