"""From dump files to the report, as plain data."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

from ..errors import BadInput
from . import database, diagnosis, dumps, links, measures, plots, steps, traffic, verdict
from .findings import Findings, Late, Rank
from .flight import worlds

Report = dict[str, Any]
# A run that short beside the others, such as a test before the training, need not be judged.
MINOR_RUN = 0.1


class NoFiles(BadInput):
    """The job's folders are empty, as they are when nothing was profiled."""


def build(places: list[Path], *, since_seconds: float | None = None, with_plots: bool = False) -> Report:
    found = dumps.find(places)
    flights = worlds.load(found.flights, since_seconds)
    skipped, left = found.others + flights.skipped, list(flights.worlds)
    runs: list[Findings] = []
    report: Report = {
        "records": 0,
        "communicators": 0,
        "slow_links": [],
        "switches": [],
        "bandwidth": [],
        "p2p": [],
        "loss": None,
    }
    if found.paths:
        with database.load(found._replace(others=Counter()), since_seconds) as loaded:
            skipped += loaded.skipped
            if loaded.records:
                job = measures.measure(loaded)
                steps.arrange(loaded, job)
                slow = links.slow_communicators(loaded, job)
                runs = diagnosis.of_inspector(loaded, job, slow, left, with_curves=with_plots)
                report.update(
                    records=loaded.records,
                    communicators=len(job.communicators),
                    slow_links=[_slow_link(link) for link in links.locate(slow)],
                    bandwidth=traffic.bandwidth(loaded),
                    p2p=traffic.messages(loaded, job),
                    loss=traffic.loss(loaded, job, from_start=not since_seconds),
                )
    runs += [diagnosis.of_world(world, with_curves=with_plots) for world in left]
    if not runs:
        refusal = BadInput if found.paths or found.flights or skipped else NoFiles
        raise refusal(_why_none(places[0], found._replace(others=skipped)))
    report.update(
        records=report["records"] + flights.entries,
        flight_recorder_dumps=flights.dumps,
        skipped=sum(skipped.values()),
        skipped_by_cause=dict(skipped),
    )
    report = {**_conclusions(runs), **report}
    if with_plots:
        report["plots"] = plots.of(_main(runs))
    return {"verdict": verdict.sentences(report), **report}


def _seconds(run: Findings) -> float:
    return (run.span_us[1] - run.span_us[0]) / 1e6


def _main(runs: list[Findings]) -> Findings:
    return max(runs, key=lambda run: (sum(late.delay.total_us for late in run.stragglers), _seconds(run)))


def _conclusions(runs: list[Findings]) -> Report:
    longest = max(map(_seconds, runs))
    judged = [run for run in runs if run.stragglers or run.suspects or not 0 < _seconds(run) < MINOR_RUN * longest]
    reached = {run.conclusion for run in judged}
    conclusion = next(name for name in ("straggler", "unknown", "none") if name in reached)

    def listed(kind: str) -> list[dict[str, Any]]:
        entries = [_late(run, late) for run in runs for late in getattr(run, kind)]
        first: dict[tuple[Any, ...], dict[str, Any]] = {}  # the same process may be late in several ways
        for entry in sorted(entries, key=lambda entry: -entry["cost_s"]):
            first.setdefault((entry["host"], entry["pid"], entry["rank"]), entry)
        return list(first.values())

    return {
        "conclusion": conclusion,
        "stragglers": listed("stragglers"),
        "suspects": listed("suspects"),
        "missing": list(dict.fromkeys(line for run in judged if not run.stragglers for line in run.missing)),
        "victims": [
            {**_late(run, victim.late), "waited": victim.how, "chain": list(map(_who, victim.chain))}
            for run in runs
            for victim in run.victims
        ],
        "slow_stages": listed("slow_stages"),
        "scattered_stalls": listed("scattered"),
        "skew": listed("skew") if conclusion == "none" else [],
        "step_ms": _step_ms(_main(runs)),
        "steps_are_collectives": _main(runs).all_alike,
        "processes": sum(len(run.ranks) for run in runs),
        "hosts": len({who.host for run in runs for who in run.ranks} - {None}),
    }


def _why_none(place: Path, found: dumps.Dumps) -> str:
    holds = ", ".join(f"{count} {kind}" for kind, count in found.others.items() if count) or "no file"
    if found.paths:
        return f"{found.paths[0]} looks like a dump of NCCL Inspector, but holds no whole record of a collective"
    if found.flights:
        return f"no records in {place}, which holds {holds}"
    if found.others["Prometheus files"]:
        why = "NCCL_INSPECTOR_PROM_DUMP=1 writes those instead of records"
    elif found.others["empty files"]:
        why = "Inspector was loaded, so the job has only one rank, or ended before the first dump"
    else:
        why = (
            "likely causes: the job ran without --nccl-inspector, and PyTorch dumps only when it is asked or times "
            "out; its NCCL is older than 2.28.3; Inspector was built for another CUDA major version; or it used no NCCL"
        )
    return f"no records in {place}, which holds {holds}; {why}; run gpuops nccl doctor in the job"


def _step_ms(run: Findings) -> float | None:
    """A usual step, which has no stall."""
    if not run.pace:
        return None
    stalls = sum(late.delay.total_us for late in run.stragglers if not late.delay.steady)
    calm = run.pace.step_us * (1 - stalls / run.pace.wall_us)
    return round(min(run.pace.step_us, max(calm, min(us for _, us in run.pace.points) / 2)) / 1000, 1)


def _who(who: Rank) -> dict[str, Any]:
    return {"host": who.host, "pid": who.pid, "rank": who.rank, "rank_inferred": who.rank_inferred}


def _late(run: Findings, late: Late) -> dict[str, Any]:
    delay, wall_us = late.delay, run.pace.wall_us if run.pace else late.delay.total_us
    cost_us = min(max(delay.total_us, late.most_us * len(delay.steps)), wall_us)
    first, last = (delay.moments[0], delay.moments[-1]) if delay.moments else run.span_us
    return {
        **_who(late.who),
        "gpu": None,  # only a job's records on its nodes say
        "late_ms": round(delay.typical_us / 1000, 3),
        "pattern": delay.pattern,
        "every_steps": delay.every,
        "times_late": len(delay.steps) or run.steps,
        "steps": run.steps,
        "since_step": delay.steps[0] if delay.steps else None,
        "since": round(first / 1e6, 1),
        "until": round(last / 1e6, 1),
        "step_ms": _step_ms(run),
        "cost_s": round(cost_us / 1e6, 3),
        "cost_share": round(cost_us / max(wall_us, 1), 3),
        "side": late.side,
        "where": late.where,
        "doubt": late.doubt or None,
        "communicator": late.communicator,
        "source": run.source,
    }


def _slow_link(link: links.SlowLink) -> dict[str, Any]:
    worst = max(link.communicators, key=lambda entry: entry.lost_us)
    return {
        "hosts": link.hosts,
        "communicators": len(link.communicators),
        "communicator": worst.communicator.kind,
        "times_slower": round(worst.factor, 2),
        "cost_s": round(worst.lost_us / 1e6, 3),
    }
