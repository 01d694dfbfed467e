"""On the head: answers one request about incidents. systemd starts it for each connection."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from .. import exchange, locks, paths, slurm
from ..errors import Failure
from ..hooks import log
from ..incidents import history, model, policy
from ..incidents.model import Incident
from . import limit, peers

MAX_REQUEST = 2 << 20
MAX_INCIDENTS = 2000  # of each node


def main(_: Sequence[str]) -> int:
    return exchange.serve(answer_to, MAX_REQUEST)


def _path(node: str) -> Path:
    return paths.STATE / "incidents" / f"{quote(node, safe='')}.json"


def answer_to(uid: int, request: Mapping[str, Any]) -> dict[str, Any]:
    if request["request"] == "history":
        return _history(
            uid, request.get("node"), float(request.get("since", 0)), int(request.get("newest", 0)), request.get("jobs")
        )
    if uid:
        raise Failure("only root may do that")
    with locks.held(locks.REGISTRY):
        if request["request"] == "store":
            path = _path(request["node"])
            history.write(path, model.merged(request["incidents"], history.read_or_set_aside(path))[-MAX_INCIDENTS:])
        elif request["request"] == "speeds":
            return {"peers": peers.exchange(request["node"], request["build"], request["speeds"])}
        elif request["request"] == "failed":
            _count_failure(request["node"])
        elif request["request"] == "continue":
            was = limit.load().halted
            limit.save(limit.Failures({}))
            log.problem("a person has let repairs go on")
            return {"was_halted": was}
        elif request["request"] != "may start":
            raise Failure(f"the head does not know the request {request['request']!r:.40}; run site on it")
        return {"halted": limit.load().halted}


def _count_failure(node: str) -> None:
    most = (policy.load() or policy.Policy()).limit
    before = limit.load()
    after = limit.with_failure(
        before, node, limit.default_limit(len(slurm.addresses())) if most is None else most, time.time()
    )
    limit.save(after)
    if after.halted != before.halted:
        log.problem(f"no new repair starts, because {after.halted}; gpuops repair continue lets them go on")


def incidents_since(since: float) -> dict[str, Any]:
    """For programs on the head itself."""
    return _history(0, None, since, 0, None)


def _history(uid: int, node: str | None, since: float, newest: int, jobs: list[int] | None) -> dict[str, Any]:
    """With `jobs`, only the incidents that hit one of them."""
    wanted = None if jobs is None else set(jobs)
    found: dict[str, list[Incident]] = {}
    damaged, hide_jobs = [], bool(uid) and slurm.hides_jobs()
    for path in [_path(node)] if node else sorted((paths.STATE / "incidents").glob("*.json")):
        try:
            incidents = [its for its in history.read(path) if (its["ended"] or since) >= since][-newest:]
        except Failure as failure:
            incidents = []
            damaged.append(str(failure))
        if wanted is not None:
            incidents = [its for its in incidents if not hide_jobs and any(hit["id"] in wanted for hit in its["jobs"])]
        if incidents:
            found[unquote(path.stem)] = [{**its, "jobs": []} if hide_jobs else its for its in incidents]
    failures = limit.load()
    return {"nodes": found, "damaged": damaged, "halted": failures.halted, "failed_lately": sorted(failures.nodes)}
