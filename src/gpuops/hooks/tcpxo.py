"""Gives a job that spans TCPXO nodes its variables and a ready RxDM."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .. import files
from ..errors import Failure
from ..shared import hostlist
from ..tcpxo.setup import ALWAYS, USES, variables
from .job import Job
from .run import JobRun

OPT_OUT = "no-tcpxo"
FEATURE = "tcpxo"


def prepare(run: JobRun) -> str | None:
    setup = run.check.tcpxo
    # Each part of a heterogeneous job counts only its own nodes.
    if not setup or (run.job.number("NUM_NODES") == 1 and not run.job.leader):
        return None
    if OPT_OUT in run.job.requests:
        return "the job opted out"
    if others := _other_kinds(run.job):
        first = next(name for name in hostlist.expand(run.job.nodes) if name not in others)
        if run.gpus and first == run.job.node:
            run.messages.append(f"this job runs without TCPXO, which {others[0]} lacks; ask for --constraint={FEATURE}")
        return f"skipped: {others[0]} has no TCPXO"
    from ..tcpxo import devices, health, rxdm

    try:
        run.will_undo(USES, True)
        waited = rxdm.ensure_ready(setup)
    except (Failure, OSError) as failure:
        finding = health.finding(str(failure))
        if setup.rxdm == ALWAYS:
            return run.report([finding])
        run.hold(finding)  # nothing would start it again to see whether it is well
        release(run)
        return "failed"
    wanted = {**variables(), **devices.nic_variables(setup)}
    run.variables += [f"default - {name}={value}" for name, value in wanted.items()]
    run.variables.append(f"libraries - LD_LIBRARY_PATH={setup.libraries}")
    return "waited for RxDM" if waited else "RxDM was ready"


def _other_kinds(job: Job) -> list[str]:
    """The job's nodes that lack the feature. slurm.conf is the one file that is the same on all of them."""
    text = files.value(Path(os.environ.get("SLURM_CONF", "/etc/slurm/slurm.conf")))
    lines = re.findall(r"^NodeName=(\S+)(.*)", text, re.MULTILINE)
    feature = re.compile(rf"\sFeatures?=(?:\S*,)?{FEATURE}(?![^,\s])", re.IGNORECASE)
    without = {name for names, rest in lines if not feature.search(rest) for name in hostlist.expand(names)}
    # A slurm.conf that is not ours may name the feature nowhere.
    return [] if job.node in without else [name for name in hostlist.expand(job.nodes) if name in without]


def release(run: JobRun) -> str | None:
    if not (setup := run.check.tcpxo):
        return None
    from ..tcpxo import rxdm

    if not run.has_undone(USES):
        return None
    return "stopped RxDM" if rxdm.stop_if_unused(setup) else "left RxDM running"
