"""What the hooks decide. These functions only look at their arguments, and the hooks carry out the result."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..files import DAY
from ..findings import Finding, failures
from ..shared.node_states import OURS, ends_by_itself, hooks_may_resume
from ..slurm import Node
from ..text import printable

HEALTHY_BUT, BY_HAND = "; healthy now, but ", ": resume it by hand"
RESUMED, HISTORY_LOST = "resumed", "found the history damaged"
MAX_REASON = 200
# Like MaxBatchRequeue, which does not count our requeues. A job that fails a site's script must not drain every node.
MAX_RESTARTS = 5
LEAVING = ("COMPLETING", "CANCELLED", "PENDING")


def reason_for(findings: Iterable[Finding]) -> str:
    first, *rest = failures(findings)
    others = {finding.pci or finding.message for finding in rest} - {first.pci}
    text = printable(first.message).replace('"', "'")[:MAX_REASON]
    return OURS + text + (f" (and {len(others)} more)" if others else "")


def drain_reason(node: Node, reason: str) -> str | None:
    """The reason to set on a node that has failed a check, or None to leave the node as it is."""
    if node.reason and not ends_by_itself(node.reason):
        return None
    if node.reason.endswith(BY_HAND) and not reason.endswith(BY_HAND):
        reason += BY_HAND
    return reason if node.reason != reason or "DRAIN" not in node.states else None


class Return(NamedTuple):
    """What becomes of a drained node that has passed its check."""

    resume: bool = False
    new_reason: str = ""  # if it stays drained until a person resumes it


def after_passing(
    node: Node, history: Sequence[Mapping[str, Any]], resumes_per_day: int, healthy_since: float, now: float
) -> Return:
    busy = any(state.startswith(("COMPLETING", "REBOOT", "INVALID")) for state in node.states)
    drained_meanwhile = history and healthy_since <= history[-1]["time"] <= now
    allowed = resumes_per_day and hooks_may_resume(node.reason) and not node.reason.endswith(BY_HAND)
    if busy or drained_meanwhile or not allowed:
        return Return()
    today = [event["action"] for event in history if event["time"] > now - DAY]
    if HISTORY_LOST in today:
        return Return(new_reason=healthy_but(node, f"its resumes cannot be counted{BY_HAND}"))
    if today.count(RESUMED) >= resumes_per_day:
        return Return(new_reason=healthy_but(node, f"resumed too often{BY_HAND}"))
    return Return(resume=True)


def healthy_but(node: Node, obstacle: str) -> str:
    return f"{OURS}{node.reason.removeprefix(OURS).partition(HEALTHY_BUT)[0]}{HEALTHY_BUT}{obstacle}"


class QueuedJob(NamedTuple):
    on_one_node: bool
    restarts: int
    is_batch: bool
    may_requeue: bool


def recall_command(job: QueuedJob, *, heterogeneous: bool, needs_a_person: bool) -> str | None:
    """The scontrol command that takes a job back after a failed prolog, or None where Slurm does that safely."""
    # slurmd starts nothing on the node whose prolog failed, so a job on one node is safe if Slurm can requeue it.
    if job.on_one_node and not heterogeneous and (job.may_requeue or not job.is_batch):
        return None
    return "requeuehold" if needs_a_person and job.restarts >= MAX_RESTARTS else "requeue"


def diagnoses_after(*, job_failed: bool, job_started: bool, node_failed: bool) -> bool:
    """A diagnostic takes minutes. It is run only for a job that failed without a known fault of its node."""
    return job_failed and job_started and not node_failed


def epilog_saves_record(*, has_state: bool, has_record: bool, record_is_open: bool) -> bool:
    """A second epilog for the same run has nothing to add to the record of the first."""
    return has_state or not has_record or record_is_open
