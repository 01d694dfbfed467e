"""TCPXO's part of the node's health."""

from __future__ import annotations

from collections.abc import Iterator

from .. import state
from ..findings import FAIL, WARN, Finding
from . import devices, libraries, rxdm
from .setup import ALWAYS, Setup


def finding(problem: str, severity: str = FAIL) -> Finding:
    return Finding(severity, f"TCPXO: {problem}")


def of_node(setup: Setup) -> Iterator[Finding]:
    return map(finding, [*devices.problems(setup), *libraries.problems(setup.libraries)])


def of_rxdm(setup: Setup) -> Iterator[Finding]:
    needed = setup.rxdm == ALWAYS or any(state.load(job_id).get("started") for job_id in rxdm.users())
    if needed and (problem := rxdm.problem(setup)):
        yield finding("RxDM is starting", WARN) if problem == rxdm.STARTING else finding(f"RxDM {problem}")
