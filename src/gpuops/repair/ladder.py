"""What repair does next. These functions only look at their arguments, and the worker carries out the result."""

from __future__ import annotations

from collections.abc import Sequence

from .. import findings
from ..files import DAY
from ..hooks.decisions import BY_HAND
from ..incidents import model
from ..incidents.model import Incident, Step
from ..incidents.policy import Policy
from ..shared.node_states import GIVEN_UP, MAINTENANCE, OURS, REPAIRING, ends_by_itself, hooks_may_resume
from ..slurm import Node

RESET, REBOOT, PROOF, RESUME, BUNDLE, SCRIPT, STOP = "reset", "reboot", "proof", "resume", "bundle", "script", "stop"
RUNGS = {findings.RESET: (RESET, REBOOT), findings.RESET_ALL: (RESET, REBOOT), findings.REBOOT: (REBOOT,)}
WEEK, SAME_FAULT_SECONDS = 7 * DAY, 30 * DAY


def is_claimed(node: Node) -> bool:
    return node.reason.startswith((REPAIRING, GIVEN_UP))


def is_ours(node: Node) -> bool:
    return is_claimed(node) or (ends_by_itself(node.reason) and not node.reason.endswith(BY_HAND))


def was_resumed_meanwhile(incident: Incident, node: Node) -> bool:
    """The hooks never replace repair's reason, so theirs shows that they have drained the node anew."""
    return incident["claimed"] and node.reason.startswith(OURS) and hooks_may_resume(node.reason)


def has_rebooted(incident: Incident, boot: str) -> bool:
    return any(step["name"] == REBOOT and not step["ended"] and step["boot"] != boot for step in incident["steps"])


def held_off(node: Node, policy: Policy, resumes_per_day: int, holds: Sequence[str]) -> str:
    """Why repair leaves this drained node alone; "" if it need not."""
    if node.reason.startswith(MAINTENANCE):
        return "Repair waits for the end of the maintenance."
    if not is_ours(node) or holds:
        return "A person must resume the node; repair does not touch it."
    if policy.furthest == "off":
        return "A person must repair the node, because gpuops_repair is off."
    return "" if resumes_per_day else "A person must repair the node, because gpuops_hooks_resumes_per_day is 0."


def outcome_of(incident: Incident) -> str:
    """For an incident whose node is back in service."""
    if incident["steps"] and incident["steps"][-1]["name"] == RESUME:
        return model.REPAIRED
    return model.BY_HAND


def offence(incident: Incident, history: Sequence[Incident], policy: Policy) -> str:
    """Why the node is a repeat offender; "" if it is none. A person who resumes one gives it a fresh start."""
    repaired: list[Incident] = []
    for earlier in (earlier for earlier in history if earlier["started"] < incident["started"]):
        if earlier["outcome"] == model.REPAIRED:
            repaired.append(earlier)
        elif earlier["outcome"] == model.BY_HAND and _count(earlier, STOP):
            repaired = []
    kinds = {model.kind(fault) for fault in incident["faults"] if fault["remedy"] != findings.WAIT}
    same = [
        earlier
        for earlier in repaired
        if earlier["started"] > incident["started"] - SAME_FAULT_SECONDS
        and kinds & set(map(model.kind, earlier["faults"]))
    ]
    if len(same) >= policy.same_fault:
        return f"repeat offender: this fault is back after {len(same)} repairs"
    if (lately := sum(earlier["started"] > incident["started"] - WEEK for earlier in repaired)) >= policy.per_week:
        return f"repeat offender: repaired {lately} times in seven days"
    return ""


def _count(incident: Incident, name: str) -> int:
    return sum(step["name"] == name for step in incident["steps"])


def _untried(incident: Incident) -> list[str]:
    rungs = RUNGS.get(model.remedy(incident["faults"]), ())
    return [] if _count(incident, REBOOT) else [rung for rung in rungs if not _count(incident, rung)]


def _forbidden(rung: str, policy: Policy) -> str:
    if rung != REBOOT:
        return ""
    if policy.furthest != REBOOT:
        return f"gpuops_repair is {policy.furthest}"
    return policy.other_duty and f"this host is also {policy.other_duty}"


def next_step(incident: Incident, policy: Policy, *, offender: bool) -> str | None:
    """None once repair has given up."""
    last = incident["steps"][-1] if incident["steps"] else None
    if last and not last["ended"]:
        return last["name"]
    if last and last["ok"] and last["name"] in (RESET, REBOOT):
        return PROOF
    if last and last["ok"] and last["name"] in (PROOF, RESUME):
        return RESUME
    # A proof that could not tell is no ground for a harsher step.
    unproved = next((step["ok"] is None for step in reversed(incident["steps"]) if step["name"] == PROOF), False)
    if not offender and not unproved and (rungs := _untried(incident)) and not _forbidden(rungs[0], policy):
        return rungs[0]
    for name in (BUNDLE, *[SCRIPT] * policy.has_script):
        if not _count(incident, name):
            return name
    return None if last and last["name"] == STOP else STOP


def worth_proving_again(incident: Incident, boot: str) -> bool:
    """For a node that repair gave up on, and that now passes its health check: a person may have mended it."""
    proof = next((step for step in reversed(incident["steps"]) if step["name"] == PROOF), None)
    only_under_load = any(fault["under_load"] for fault in incident["faults"]) or (proof and proof["ok"] is None)
    return not only_under_load or incident["steps"][-1]["boot"] != boot


def is_another_fault(incident: Incident, found: Sequence[findings.Finding]) -> bool:
    """Whether the cure has worked, and other devices have failed since."""
    cures: list[Step] = [step for step in incident["steps"] if step["name"] in (RESET, REBOOT)]
    before = {fault["pci"] for fault in incident["faults"] if cures and fault["time"] < cures[-1]["started"]}
    return bool(before) and None not in before and all(its.xid and its.pci not in before for its in found)


def advice(incident: Incident, policy: Policy, offence: str) -> str:
    """What was tried, and what a person should do."""
    tried = " and ".join(f"a {name}" for name in (RESET, REBOOT) if _count(incident, name))
    proof = next((step for step in reversed(incident["steps"]) if step["name"] == PROOF), None)
    bundle = next((step["detail"] for step in incident["steps"] if step["name"] == BUNDLE and step["ok"]), "")
    script = next((step for step in incident["steps"] if step["name"] == SCRIPT), None)
    if proof and proof["ok"] is None:
        to_do = f"it could not be proved ({proof['detail'][:150]}); test it, and resume it"
    elif not offence and (rungs := _untried(incident)):
        to_do = f"reboot it yourself, because {_forbidden(rungs[0], policy)}"
    else:
        to_do = f"send {bundle or 'the output of gpuops health bundle'} to support" + ", and then resume it" * bool(
            offence
        )
    ran = script and f"the site's script {'ran' if script['ok'] else 'failed'}"
    return "; ".join(filter(None, (offence, tried and f"tried {tried}", ran, to_do)))
