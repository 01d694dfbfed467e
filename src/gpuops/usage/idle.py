"""On the head, each minute: tells a job whose GPUs all do nothing, and cancels it where the site has asked for that."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .. import files, paths, period, programs, slurm
from ..errors import Failure
from ..hooks import log
from . import activity, settings

TELL, CANCEL = "tell", "cancel"
LONGEST_GAP = 300  # between two looks, in which a job may have been suspended


class Part(NamedTuple):
    """A job, a task of an array, or a component of a heterogeneous job."""

    id: int
    label: str  # as scancel takes the whole job. The id of an array's last task would stand for the whole array.
    started: int
    gpus: int
    partition: str
    qos: str
    user: str


def running_jobs() -> dict[str, list[Part]]:
    """By their label and start, so that a requeued job is a new one."""
    fields = ("JobID", "HetJobID", "JobArrayID", "StartTime", "tres-alloc", "Partition", "QOS", "UserName")
    jobs: dict[str, list[Part]] = {}
    for number, leader, label, started, tres, *rest in slurm.table("squeue", "--states=RUNNING", fields=fields):
        whole = leader if leader.isdecimal() and leader != "0" else label
        jobs.setdefault(whole, []).append(Part(int(number), whole, int(started), slurm.gpus_allocated(tres), *rest))
    return {
        f"{label} {min(part.started for part in parts)}": sorted(parts)
        for label, parts in jobs.items()
        if any(part.gpus for part in parts)
    }


def all_idle(parts: Iterable[Part], idle_gpus: Mapping[int, float]) -> bool:
    return all(idle_gpus.get(part.id, 0) == part.gpus for part in parts)


def may_be_cancelled(parts: Iterable[Part], rules: Mapping[str, Any]) -> bool:
    qos = {name.lower() for name in rules["cancel_qos"]}
    return all(part.partition in rules["cancel_partitions"] or part.qos in qos for part in parts if part.gpus)


def decide(seen: Mapping[str, Any], rules: Mapping[str, Any], now: int, *, is_idle: bool, cancels: bool) -> str | None:
    """`seen` has since when the job is known to be running, and when it was told and warned."""
    if not is_idle or now - seen["since"] < rules["idle_seconds"]:
        return None
    if not seen.get("told") or (cancels and not seen.get("warned")):
        return TELL
    return CANCEL if cancels and now - seen["told"] >= rules["grace_seconds"] else None


def main(_: Sequence[str]) -> int:
    rules = settings.load()
    try:
        _look(rules)
    except Failure as failure:
        print(f"no job is taken for idle: {failure}", file=sys.stderr)
    return 0


def _look(rules: dict[str, Any]) -> None:
    if not (prometheus := settings.prometheus_of(rules)):
        return
    path, now, jobs = paths.RUNTIME / "idle-jobs.json", int(time.time()), running_jobs()
    before = files.load_or_empty(path)
    known = before["jobs"] if 0 <= now - before.get("time", 0) < LONGEST_GAP else {}
    seen = {key: known.get(key, {"since": now}) for key in jobs}
    old_enough = any(now - its["since"] >= rules["idle_seconds"] for its in seen.values())
    idle = activity.idle_gpus(prometheus, rules["idle_seconds"], now) if old_enough else {}
    due = []
    for key, parts in jobs.items():
        cancels, is_idle = may_be_cancelled(parts, rules), all_idle(parts, idle)
        action = decide(seen[key], rules, now, is_idle=is_idle, cancels=cancels)
        if not is_idle:
            seen[key] = {"since": seen[key]["since"]}
        elif action == TELL and _tell(parts, rules, cancels=cancels):
            seen[key].update(told=now, warned=cancels)
        elif action == CANCEL:
            due.append(parts)
    files.save(path, {"time": now, "jobs": seen}, 0o600)
    if due:
        whole_time = rules["idle_seconds"] + rules["grace_seconds"]
        confirmed = activity.idle_gpus(prometheus, whole_time, int(time.time()), alive=True)
        for parts in (parts for parts in due if all_idle(parts, confirmed)):
            _cancel(parts, whole_time)


def _notify(parts: Sequence[Part], line: str) -> bool:
    """A job may have ended meanwhile, and an allocation without a step has nowhere to show it."""
    try:
        slurm.notify(parts[0].id, line)
    except Failure as failure:
        log.note(f"job {parts[0].label} could not be told that it is idle: {failure}")
        return False
    return True


def _tell(parts: Sequence[Part], rules: Mapping[str, Any], *, cancels: bool) -> bool:
    line = f"gpuops: the GPUs of job {parts[0].label} have done nothing for {period.duration(rules['idle_seconds'])}."
    if cancels:
        return _notify(
            parts, f"{line} If they stay idle, it is cancelled in {period.duration(rules['grace_seconds'])}."
        )
    return _notify(parts, f"{line} If you no longer need them, please end the job.")


def _cancel(parts: Sequence[Part], seconds: int) -> None:
    why = f"its GPUs have done nothing for {period.duration(seconds)}"
    _notify(parts, f"gpuops: job {parts[0].label} is cancelled, because {why}.")
    result = programs.attempt("scancel", parts[0].label, seconds=slurm.SECONDS)
    outcome = f"could not be cancelled ({result.complaint})" if result.status else "is cancelled"
    log.problem(f"job {parts[0].label} of {parts[0].user} {outcome}: {why}")
