"""A node's state as scontrol shows it, and the drain reasons that are ours."""

from __future__ import annotations

import re

OURS = "gpuops: "
# The playbooks drain under this prefix and resume the node themselves, so the periodic check leaves it alone.
MAINTENANCE = f"{OURS}maintenance: "
# Repair resumes a node only once it has proved it. Under the second prefix it has given up.
REPAIRING, GIVEN_UP = f"{OURS}repair: ", f"{OURS}needs a person: "
# Slurm's own reasons. A person's may start with the same words.
UNKILLABLE, NOT_RESPONDING = re.compile(r"Kill task failed( \(JobId=[^()]*\))?"), "Not responding"
OUT_OF_SERVICE = frozenset({"DRAIN", "DOWN", "FAIL"})


def parse(state: str, reason: str) -> tuple[frozenset[str], str]:
    """The flags of the field State, and the field Reason without its author and time."""
    states = frozenset(state.replace("*", "+NOT_RESPONDING").split("+"))
    # Without accounting, some releases go on showing the reason after a node has been resumed.
    in_force = states & {*OUT_OF_SERVICE, "INVALID_REG"}
    return states, re.sub(r" \[[^\s\]]*@[^\s\]]*\].*", "", reason).strip() if in_force else ""


def hooks_may_resume(reason: str) -> bool:
    is_ours = reason.startswith(OURS) and not reason.startswith((MAINTENANCE, REPAIRING, GIVEN_UP))
    return is_ours or bool(UNKILLABLE.fullmatch(reason))


def ends_by_itself(reason: str) -> bool:
    """Whether the periodic check or Slurm will resume the node without being told to."""
    return hooks_may_resume(reason) or reason == NOT_RESPONDING
