"""--comment=dcgmstats: DCGM's statistics of the job, in a report in its directory."""

from __future__ import annotations

import time
from pathlib import Path

from .. import child, files, programs
from ..errors import Failure
from . import dcgm
from .run import JobRun

REQUEST = "dcgmstats"
SAMPLE_MS = 10_000
LONGEST_JOB = 30 * files.DAY


def start(run: JobRun) -> str | None:
    if REQUEST not in run.job.requests:
        return None
    if not run.settings.dcgm_stats:
        return run.refuse(REQUEST, "it is switched off on this cluster")
    if not run.gpus or any(gpu["mig"] for gpu in run.record["gpus"]):
        return run.refuse(REQUEST, "the job has no whole GPU")
    if not programs.installed("dcgmi"):
        return run.refuse(REQUEST, "DCGM is not installed")
    job, seconds = run.job, run.settings.deadline_seconds
    name = f"gpuops-{job.id}-{int(time.time())}"
    # DCGM would keep only the last hour's samples.
    keep = min((job.number("END_TIME") or time.time() + LONGEST_JOB) - time.time(), LONGEST_JOB) + 3600
    try:
        gpus = ",".join(map(str, dcgm.ids(run.gpus, seconds)))
        noted = {"name": name, "directory": job["WORK_DIR"], "gid": job.number("GID"), "recording": False}
        run.will_undo(REQUEST, noted)
        created = dcgm.call("group", "-c", name, "-a", gpus, seconds=seconds)
        group = created.partition("group ID of ")[2].split()[0]
        dcgm.call("stats", "-g", group, "-e", "-u", str(SAMPLE_MS), "-m", str(int(keep)), seconds=seconds)
        run.will_undo(REQUEST, {**noted, "recording": True})
        dcgm.call("stats", "-g", group, "-s", name, seconds=seconds)
    except (Failure, OSError) as failure:
        return run.apologise(REQUEST, failure)
    return f"recording in group {group}"


def finish(run: JobRun) -> str | None:
    noted = run.kept["undo"].get(REQUEST)
    if not noted:
        return None
    name, seconds, report = noted["name"], run.settings.deadline_seconds, ""
    try:
        if noted["recording"]:
            try:
                dcgm.call("stats", "-x", name, seconds=seconds)
                report = dcgm.call("stats", "-v", "-j", name, seconds=seconds)
            finally:
                dcgm.call("stats", "-r", name, seconds=seconds)
    finally:
        # By name: the prolog may not have learnt the id, and a restarted engine gives ids anew. There are only 64.
        for group in dcgm.groups_named(dcgm.call("group", "-l", seconds=seconds), name):
            dcgm.call("group", "-d", group, seconds=seconds)
    return _deliver(run, report, noted["directory"], noted["gid"]) if report else "no report"


def _deliver(run: JobRun, report: str, directory: str, gid: int) -> str:
    record = run.record
    again = f".{record['restart']}" if record["restart"] else ""
    path = Path(directory, f"dcgm-gpu-stats-{record['node']}-{record['job']}{again}.out")

    def write_as_user() -> None:
        child.become(record["uid"], gid, record["user"])
        files.replace(path, report)

    child.call(write_as_user, run.settings.deadline_seconds)
    return f"wrote {path}"
