"""Gives the controller a backup's state, so that no job runs twice unasked and no job id is given out again.

Slurm would start the old queue at once. So its first start is with every partition closed.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._shared.errors import Failure
from ..._system import _files, _systemd
from ..._system._commands import attempt, run, wait_for
from ..._system._host import STATE_DIRECTORY, Host
from .._accounting import database
from .._backup import CONTROLLER, DATABASE, MANIFEST, NEXT_ID, PENDING, STATE, SURVEYS
from . import client, shared_state

HELD = STATE_DIRECTORY / "held-after-restore"
# For jobs that left no trace where we could look: one id for each second since the backup, within these bounds.
LEAST_MARGIN, MOST_MARGIN = 10_000, 1_000_000
AT_ONCE, SETTLE_SECONDS = 200, 300
Survey = Mapping[str, Any]


def adopt(host: Host, directory: Path, user: str, slurm_conf: str, configure: Callable[[str], None]) -> None:
    """The last part to be taken. It leaves the controller stopped; a run that is killed before that starts anew."""
    if not PENDING.exists():
        return
    if (PENDING / DATABASE).exists() and not host.check_mode:
        raise Failure("a restore is under way, and its database has not been loaded; run site without --tags")
    if not (PENDING / STATE).exists():  # the backup controller has kept the queue
        host.remove_tree(PENDING)
        return
    if not host.intend("restore the controller's state"):
        return
    surveys = json.loads(_files.read(PENDING / SURVEYS) or "[]")
    # Once this controller has run, jobs can end, so a second try must not believe that they still run.
    _files.replace(PENDING / SURVEYS, json.dumps([{**survey, "running": None} for survey in surveys]).encode())
    _stop()
    configure(closed(slurm_conf))
    shared_state.replace_state(PENDING / STATE, directory, user, "restore")
    # The controller takes the cluster's id from the database again, and would die if the file named another.
    name_file = directory / "clustername"
    if "accounting_storage/slurmdbd" in slurm_conf and name_file.exists():
        name_file.write_text(name_file.read_text().partition("|")[0])
    _systemd.restart(CONTROLLER, client.controller_problem)
    first = _first_free_id(surveys)
    configure(f"{closed(slurm_conf)}\nFirstJobId={first}\n")
    _systemd.restart(CONTROLLER, client.controller_problem)
    if client.next_job_id() < first:
        raise Failure(f"the controller does not go on from job id {first}, so its partitions stay closed")
    held = _hold_old_jobs({survey["node"]: survey["running"] for survey in surveys if survey["running"] is not None})
    _stop()  # it saves the next id with its state
    _files.replace(HELD, "".join(f"{job}\n" for job in held).encode())
    shutil.rmtree(PENDING.rename(PENDING.with_name(f"restored-{os.getpid()}")))
    configure(slurm_conf)
    if held:
        host.warnings.append(
            f"jobs from the backup are held, since they may have run after it: {', '.join(held[:20])}. "
            f"Their owners can release or cancel them; {HELD} lists all {len(held)}"
        )


def closed(slurm_conf: str) -> str:
    """An inactive partition neither starts nor accepts jobs. Running ones go on."""
    without_states = re.sub(r"(?im)^(\s*PartitionName\s*=.*?)\sState\s*=\s*\w+", r"\1", slurm_conf)
    return f"PartitionName=DEFAULT State=INACTIVE\n{without_states}"


def _stop() -> None:
    run("systemctl", "stop", CONTROLLER, timeout=_systemd.START_SECONDS)


def _first_free_id(surveys: Sequence[Survey]) -> int:
    manifest = json.loads((PENDING / MANIFEST).read_bytes())
    known = [client.next_job_id(), int(_files.read_text(PENDING / NEXT_ID) or 0)]
    known += [survey["highest_record"] for survey in surveys]
    if accounting := database.in_use():
        known.append(accounting.highest_job_id(client.setting("ClusterName")))
    # Any user can make a dump directory, with a name that would use up all ids.
    plausible = max(known) + 10 * MOST_MARGIN
    known += [job for survey in surveys for job in survey["dumps"] if job < plausible]
    first = max(known) + min(max(int(time.time() - manifest["time"]), LEAST_MARGIN), MOST_MARGIN)
    return min(first, int(client.setting("MaxJobId")) - LEAST_MARGIN)


def _jobs(states: str, columns: str) -> list[list[str]]:
    listing = run("squeue", "--all", "--array", "--noheader", f"--states={states}", f"--format={columns}", timeout=300)
    return [line.split() for line in listing.splitlines()]


def _hold_old_jobs(running_on: Mapping[str, Sequence[int]]) -> list[str]:
    """Returns the jobs that it has held."""
    held = []
    every_job_has_a_step = "contain" in client.setting("PrologFlags").lower()
    for number, name, node in _jobs("RUNNING,SUSPENDED,CONFIGURING,STOPPED", "%A %i %B"):
        # A heterogeneous job goes with its first part.
        if int(number) in running_on.get(node, ()) or re.search(r"\+[1-9]", name):
            continue
        name, shown = name.removesuffix("+0"), attempt("scontrol", "show", "job", number).stdout
        is_batch = " BatchFlag=0" not in shown
        if node not in running_on:  # if it turns out to be gone, it fails and is not run again
            attempt("scontrol", "update", f"JobId={name}", "Requeue=0")
        elif is_batch and not attempt("scontrol", "requeuehold", name).returncode:
            held.append(name)
        elif is_batch or every_job_has_a_step:
            attempt("scancel", name)

    # Slurm refuses to hold scrontab's jobs, which run again by design.
    listing = run("scontrol", "--all", "--oneliner", "show", "job", timeout=300)
    recurring = set(re.findall(r"(?m)^JobId=(\d+) .* CronJob=Yes ", listing))

    def not_held() -> str:
        waiting = [name for name, priority in _jobs("PENDING", "%i %Q") if priority != "0" and name not in recurring]
        for start in range(0, len(waiting), AT_ONCE):
            attempt("scontrol", "uhold", ",".join(waiting[start : start + AT_ONCE]), timeout=300)
        held.extend(waiting)
        return ", ".join(waiting[:20])

    # One that was on its way back into the queue at the backup.
    for (name,) in _jobs("COMPLETING", "%i"):
        attempt("scontrol", "uhold", name)
    if left := wait_for(not_held, SETTLE_SECONDS):
        raise Failure(f"these jobs from the backup cannot be held, so the partitions stay closed: {left}")
    return list(dict.fromkeys(held))
