"""With TORCH_NCCL_ENABLE_TIMING=1 a dump has each operation's time on the GPU, and is judged as Inspector's are."""

from __future__ import annotations

import json
import statistics
import tempfile
from bisect import bisect_right
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from .. import coverage, database, delays, dumps, durations, lateness, measures, rhythm, steps
from ..findings import Findings, Late
from .hosts import Hosts
from .worlds import World


def available(world: World) -> bool:
    return bool(world.pace) and len(world.timelines) > 1 and all(own.timed for own in world.timelines.values())


def judge(hosts: Hosts, *, with_curves: bool) -> Findings:
    world, known = hosts.world, hosts.findings
    findings = Findings(known.source, known.step, known.span_us, known.ranks, known.steps, known.pace)
    with tempfile.TemporaryDirectory(prefix="gpuops-") as scratch:
        kinds = _kinds(world)
        paths = [_write(world, rank, kinds, Path(scratch, f"{rank}.json")) for rank in world.timelines]
        with database.load(dumps.Dumps(paths, [], Counter()), None) as loaded:
            job = measures.measure(loaded)
            job.runs[:] = [run := measures.Run(job.processes, world.steps, world.pace)]
            steps.arrange(loaded, job)
            covered = coverage.examine(run, has_all_messages=True)
            if len(world.timelines) < world.size:
                covered = covered._replace(hidden_waits=True)
            judging = durations.Judge(loaded, run, findings, {p: hosts.who[p.pid] for p in run.processes})
            judging.judge(lateness.find(loaded, job)[run], [], covered)
            if with_curves:
                judging.add_curves()
    if not findings.stragglers and world.has_messages:
        _judge_slow_steps(hosts, findings)
    return findings


def _judge_slow_steps(hosts: Hosts, findings: Findings) -> None:
    """When a pipeline is slow only at times, every rank then waits for longer, except the one that is the cause."""
    assert findings.pace
    bar, more = delays.least_that_matters(findings.pace.step_us), {}
    for rank, own in hosts.world.timelines.items():
        ends, waits = [step.end_us for step in own.steps], [0.0] * len(own.steps)
        for *_, created, us in own.timed:
            waits[bisect_right(ends, created)] += us
        usual = statistics.quantiles(waits, n=10, method="inclusive")[2]
        series = delays.Series(range(len(waits)), ends, [us - usual for us in waits])
        more[rank] = delays.judge(series, max(bar, delays.SKEW_US), delays.noise(series), findings.pace.wall_us)
    waiting = sorted(filter(None, more.values()), key=lambda delay: delay.total_us)
    calm = [rank for rank, delay in more.items() if not delay]
    if (
        len(calm) == 1
        and len(more) == hosts.world.size
        and waiting[0].total_us > waiting[len(waiting) // 2].total_us / 2
    ):
        findings.stragglers.append(Late(hosts.who[calm[0]], waiting[0]))
        findings.curves = {hosts.who[calm[0]]: [(step, waiting[0].typical_us) for step in waiting[0].steps]}
        findings.suspects.clear()
    elif len(waiting) > len(calm) and not findings.scattered:
        findings.missing.append("At times the pipeline's ranks wait for longer, but no single rank is the cause.")


def _kinds(world: World) -> dict[str | None, str]:
    """A group numbers all its collectives together, so they pass as one kind: the one that says most of its use."""
    names = defaultdict(set)
    for own in world.timelines.values():
        for group, _, name, size, _, _ in own.timed:
            if size >= rhythm.HEAVY_BYTES or "all_to_all" in name:
                names[group].add(name.replace("_", ""))
    telling = {"alltoall": "AllToAll", "allgather": "AllGather"}
    return {
        group: next((kind for word, kind in telling.items() if any(word in name for name in its)), "AllReduce")
        for group, its in names.items()
    }


def _write(world: World, rank: int, kinds: dict[str | None, str], path: Path) -> Path:
    own = world.timelines[rank]
    headers: dict[str | None, dict[str, Any]] = {None: {"id": f"messages of {rank}", "rank": 0, "n_ranks": 1}}
    for name, ranks in own.groups.items():
        if rank in (members := ranks or range(world.size)):
            headers[name] = {"id": name, "rank": members.index(rank), "n_ranks": len(members), "nnodes": 0}
    with path.open("w") as file:
        for place, (group, number, name, size, created, us) in enumerate(own.timed):
            key, kind = ("p2p", "Recv") if group is None else ("coll", kinds.get(group, "AllReduce"))
            values = {
                key: kind,
                f"{key}_sn": place if group is None else number,
                f"{key}_msg_size_bytes": 1 << 20 if "all_to_all" in name else size,  # each rank's differs
                f"{key}_exec_time_us": round(us),
            }
            metadata = {"hostname": "", "pid": rank, "dump_timestamp_us": round(created)}
            print(json.dumps({"header": headers.get(group), "metadata": metadata, f"{key}_perf": values}), file=file)
    return path
