"""Checks a plan against the cluster that is to run it."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import re

from .. import programs, slurm
from ..errors import Failure
from . import locations, sbatch, values
from .config import Config
from .stored import Plan

NVL72 = re.compile("gb[23]00", re.IGNORECASE)


@functools.cache
def _ask(*command: str) -> str:
    return programs.attempt(*command, seconds=slurm.SECONDS).output


def check(config: Config, plan: Plan) -> None:
    """Takes --segment out of the plan where the cluster cannot have it."""
    before = len(config.remarks.problems)
    _partition(config, plan)
    _plugins(config)
    _paths(config)
    if len(config.remarks.problems) > before:
        return
    segment = f"--segment={plan['nodes']}"
    if config.set_segment and ("BlockName" not in _ask("scontrol", "show", "topology") or _objection(plan)):
        plan["sbatch"].remove(segment)
        config.warn("set_segment", f"is left out, since this cluster has no block topology that takes {segment}")
    if objection := _objection(plan):
        config.problem(
            "extra_args" if config.extra_args else "partition", f"or another setting is refused: {objection}"
        )


def _objection(plan: Plan) -> str:
    result = programs.attempt(plan["sbatch"][0], "--test-only", *plan["sbatch"][1:], seconds=60)
    # Nodes that are drained now may be back by the time that the job is due.
    if not result.status or re.search("not available now|Required node not available", result.output):
        return ""
    return "; ".join(line for line in result.output.splitlines() if line.strip())[:500]


def _partition(config: Config, plan: Plan) -> None:
    fields = ("Partition", "NodeList", "Gres", "Features", "Time", "StateLong")
    try:
        rows = slurm.table("sinfo", "--Node", fields=fields)
    except Failure as failure:
        raise Failure(f"Slurm does not answer, so nothing was submitted: {failure}") from failure
    asked = sbatch.option(plan["sbatch"], "--partition -p")
    names = sorted({row[0].rstrip("*") for row in rows})
    rows = [row for row in rows if (row[0].rstrip("*") in asked.split(",") if asked else row[0].endswith("*"))]
    if not rows:
        config.problem("partition", f"must be one of {', '.join(names)}")
        return
    gpus, wanted = {row[1]: slurm.gpus_in(row[2]) for row in rows}, config.gpus_per_node
    fitting = {name for name, count in gpus.items() if count >= wanted}
    if not fitting:
        config.problem("gpus_per_node", f"is {wanted}, and the partition's nodes have at most {max(gpus.values())}")
    elif len(fitting) < plan["nodes"]:
        has = f"has {len(fitting)} nodes with {wanted} GPUs, and the plan needs {plan['nodes']}"
        larger = f"; with gpus_per_node: {max(gpus.values())} it may need fewer" if max(gpus.values()) > wanted else ""
        config.problem("partition", has + larger)
    elif (
        usable := len({row[1] for row in rows if row[1] in fitting and not re.match("drain|down|fail", row[5])})
    ) < plan["nodes"]:
        config.warn("partition", f"has only {usable} such nodes in service, so the job will wait")
    if fitting and (least := min(gpus[name] for name in fitting)) > wanted:
        config.warn("gpus_per_node", f"is {wanted}, and the nodes have {least}, so the others stay idle")
    if config.numa_bind and not any(NVL72.search(row[2] + row[3]) for row in rows):
        config.warn(
            "numa_bind", "is meant for GB200 and GB300, and these nodes are neither; it uses NUMA nodes 0 and 1 only"
        )
    limits = [values.parse_time(row[4]) for row in rows]
    if all(limit.seconds and limit.seconds < (plan["time_limit_s"] or float("inf")) for limit in limits):
        config.problem("job_time", f"is above the partition's limit of {limits[0].text}")


def _plugins(config: Config) -> None:
    options = _ask("srun", "--help")
    if "--container-image" not in options:
        config.problem("image", "cannot be started, since this cluster has no pyxis")
    if "pmix" not in _ask("srun", "--mpi=list"):
        config.problem("image", "cannot run workers, since this cluster's Slurm has no PMIx")
    if config.inspector and sbatch.INSPECTOR not in options:
        config.problem("inspector", "needs NCCL Inspector, which this cluster does not have")


def _paths(config: Config) -> None:
    """Only warnings, since compute nodes may have what this host lacks."""
    for source in (mount.partition(":")[0] for mount in config.mounts):
        if source.startswith(("/", ".")) and not os.path.exists(source):
            config.warn("mounts", f"has {source}, which does not exist on this host")
    if config.image.startswith(("/", ".")) and not os.path.exists(config.image):
        config.warn("image", "does not exist on this host")
    for attribute in ("model", "dataset", "wheel"):
        path = getattr(config, attribute)
        outside = locations.on_host(config, path) if path.startswith("/") else None
        if outside and not os.path.exists(outside):
            config.warn(attribute, f"would be {outside} on this host, which does not exist")
        elif path.startswith("/") and not outside and os.path.exists(path):
            config.warn(attribute, "is in no container_mount, so the container will not see this host's")
    if not config.random_lengths and (dataset := locations.on_host(config, config.dataset)):
        needed = max(config.concurrencies) * config.gen_servers * config.multi_round
        with contextlib.suppress(OSError), dataset.open("rb") as file:
            if (lines := sum(1 for _ in itertools.islice(file, needed))) < needed:
                config.warn(
                    "dataset", f"has {lines:,} prompts, and the run asks for {needed:,}; the rest may count as failed"
                )
