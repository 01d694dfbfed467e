"""On a job's first node, notes what `gpuops job` needs once Slurm has forgotten the job: its end, and its output."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from .. import files, locks, output, paths, slurm
from ..errors import Failure
from . import records
from .run import JobRun, Run

MARK_SECONDS = 5
MOST_AT_ONCE = 50  # jobs whose output paths one periodic check asks for
ENDING = ("COMPLETING", "STAGE_OUT")


def _awaited() -> Path:
    return paths.RUNTIME / "ended"


def mark_start(run: JobRun) -> None:
    """A first run's file that is named after the job starts empty, so most jobs need no mark, and no question."""
    names = [run.job["STDOUT"] or "%j", run.job["STDERR"] or "%j"]
    own_name = all(re.search(rf"%\d*[jJ]|%\d*A.*%\d*a|\b{run.job.id}\b", name) or name == "/dev/null" for name in names)
    knows_names = bool(run.job["END_TIME"])  # Slurm gives both from 23.02 on
    if run.job.on_first_node and (run.record["restart"] or not own_name or not knows_names):
        run.record["output_start"] = None  # not known, if what follows fails
        with contextlib.suppress(Failure):
            run.record["output_start"] = _ends(run, output.paths_of(str(run.job.id)))


def mark_end(run: JobRun) -> None:
    if run.job.on_first_node:
        _awaited().mkdir(exist_ok=True)
        (_awaited() / records.path_of(run.record).name).touch()
    if starts := run.record.get("output_start"):
        with contextlib.suppress(Failure):
            run.record["output_end"] = _ends(run, list(starts))


def _ends(run: JobRun, names: list[str]) -> dict[str, output.Mark]:
    marks = output.as_user(run.record["uid"], run.job.number("GID"), lambda: output.ends_of(names), MARK_SECONDS)
    return dict(marks)


def complete_records(run: Run) -> None:
    """During its epilog a job shows only as COMPLETING, so the periodic check asks how it ended."""
    if not (notes := {note.name: note for note in _awaited().glob("*.json")}):
        return
    fields = ("JobID", "RestartCnt", "State", "Reason", "exit_code", "TimeLimit", "Name")
    rows = slurm.table("squeue", "--states=all", f"--nodelist={slurm.node_name(run.settings)}", fields=fields)
    known, asked = {f"{row[0]}.{row[1]}.json": row for row in rows}, 0
    for name, note in notes.items():
        row = known.get(name)
        if row and row[2] in ENDING:
            continue
        if row:
            with locks.held(int(row[0])):
                record = files.load_or_empty(records.directory() / name)
                record["slurm"] = dict(zip(("state", "reason", "exit_code", "time_limit", "name"), row[2:]))
                if row[2] != "COMPLETED" and (asked := asked + 1) <= MOST_AT_ONCE:
                    with contextlib.suppress(Failure):
                        record["output"] = output.paths_of(row[0])
                if "job" in record:
                    records.save(record)
        note.unlink()
