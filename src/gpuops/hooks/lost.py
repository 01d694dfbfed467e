"""Jobs that the hooks have lost track of: their state cannot be read, or the node restarted under them."""

from __future__ import annotations

import contextlib

from .. import files, locks, state
from ..findings import WARN, Finding
from ..health import ecc
from ..tcpxo.setup import USES
from . import gpus, mps, records, statistics
from .run import JobRun

DEFAULT_COMPUTE_MODE = 0
RESTARTED = "the node restarted while the job ran; its end is given as when it was last seen"


def find_changes(run: JobRun) -> str:
    """Works out from their traces what the prolog may have changed, so that the epilog undoes it as usual."""
    undo, job_id = run.kept["undo"], run.job.id
    if mps.directory(job_id).exists():
        modes = dict.fromkeys(run.gpus, DEFAULT_COMPUTE_MODE)
        undo[mps.SHARED] = {"units": [f"gpuops-mps-{job_id}-*.service"], "modes": modes}
    if statistics.REQUEST in run.job.requests:
        undo[statistics.REQUEST] = {"name": f"gpuops-{job_id}-*", "recording": False}
    if run.check.tcpxo:
        undo[USES] = True
    with contextlib.suppress(files.Damaged):  # the check of the node reports it
        undo[gpus.ECC] = ecc.turned_off_for() == job_id
    return run.report([Finding(WARN, f"the state of job {job_id} was lost; undoing whatever it may have changed")])


def close_records() -> None:
    """Gives an end to the records of runs that are no longer here and had no epilog."""
    for path in records.directory().glob("[0-9]*.json"):
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            if b'"ended": null' not in file.read(1 << 16):
                continue
            job_id = int(path.name.partition(".")[0])
            with locks.held(job_id):
                record, running = files.load_or_empty(path), state.load(job_id).get("record", {})
                here = state.directory(job_id).exists()
                if not record or record["ended"] or (here and running.get("restart") in (None, record["restart"])):
                    continue
                later = files.load_or_empty(state.copy_of(job_id)).get("record", {})
                # The periodic check adds to the copy while the job runs.
                source, record = (
                    (state.copy_of(job_id), later) if later.get("restart") == record["restart"] else (path, record)
                )
                record["ended"] = max(source.stat().st_mtime, record["started"])
                record["findings"].append({"hook": "health", **Finding(WARN, RESTARTED).as_json()})
                files.save(path, record, 0o600)
                if not here:
                    state.remove(job_id)
