"""Takes a job back before its failed prolog ends, where Slurm's own way of doing so falls short.

Slurm counts the prolog as finished before it acts on the failure. If that was the job's last prolog, the batch script
starts on another node in between. And if the job has ended by then, because it was cancelled or cannot be requeued,
slurmd 24.11 retries ending it for ever, and drains the node anew each time.
"""

from __future__ import annotations

from .. import programs, slurm
from ..errors import Failure
from .decisions import LEAVING, QueuedJob, recall_command
from .job import Job
from .run import JobRun

OTHER_PARTS_SECONDS = 3600
ALREADY_TAKEN = ("pending execution", "already completing")
NOT_REQUEUEABLE = ("presently disabled", "Only batch jobs")


def recalled(run: JobRun, reason: str) -> bool:
    """Whether the job is sure not to start, so that Slurm need not hear of the failure."""
    fields = ("JobID", "JobArrayID", "State", "NumNodes", "RestartCnt", "BatchFlag", "Requeue")
    for number, name, state, nodes, restarts, batch, requeue in slurm.table(
        "squeue", f"--jobs={run.job.id}", fields=fields
    ):
        # The number of an array's last task also stands for the whole array; its name does not.
        if number != str(run.job.id):
            continue
        if state in LEAVING:
            return True
        queued = QueuedJob(nodes == "1", int(restarts), batch == "1", requeue != "0")
        if verb := recall_command(queued, heterogeneous=bool(run.job.leader), needs_a_person=bool(run.holds)):
            # A heterogeneous job is taken back by its leader's id.
            return _taken_back(run.job.leader or name, verb, f"{reason}, on {run.job.node}")
    return False


def await_other_parts(job: Job) -> None:
    """Slurm starts a heterogeneous job's script after the prologs of its first part alone, so one of those waits."""
    if job.leader != str(job.id) or not job.on_first_node:
        return

    def settled() -> bool:
        try:
            parts = slurm.table("squeue", f"--jobs={job.leader}", fields=("JobID", "State", "Reason", "NodeList"))
        except Failure:
            return False
        if not any(number == job.leader and state not in LEAVING for number, state, _, _ in parts):
            return True
        # A part on this node alone has had this check, and with PrologFlags=Serial its prolog waits for this one.
        others = (part for part in parts if part[0] != job.leader and part[3] != job.node)
        return not any(state in ("PENDING", "CONFIGURING") or reason == "Prolog" for _, state, reason, _ in others)

    if not programs.wait_until(settled, OTHER_PARTS_SECONDS):
        _taken_back(job.leader, "requeue", f"the prologs of its other parts took more than {OTHER_PARTS_SECONDS} s")


def _taken_back(name: str, verb: str, why: str) -> bool:
    answer = programs.attempt("scontrol", verb, name, seconds=slurm.SECONDS)
    if any(words in answer.output for words in NOT_REQUEUEABLE):
        if "forcerequeueonfail" in slurm.setting("PrologFlags").lower():
            return False
        programs.attempt("scontrol", "notify", name, why, seconds=slurm.SECONDS)
        answer = programs.attempt("scancel", name, seconds=slurm.SECONDS)
    return not answer.status or any(words in answer.output for words in ALREADY_TAKEN)
