"""Why one run of a job ended, or waits. This only looks at its argument."""

from __future__ import annotations

import contextlib
import re
import signal
from collections.abc import Sequence
from typing import NamedTuple

from .. import errors_in_output as errors
from ..errors_in_output import Error
from ..findings import only_slows
from ..text import some
from . import waiting
from .queue import Entry
from .said import NOT_YOURS, Said
from .waiting import NOBODY, SITE, USER

ACTIVE = ("RUNNING", "CONFIGURING", "COMPLETING", "SUSPENDED", "STOPPED", "RESIZING", "SIGNALING", "STAGE_OUT")
WAITING = ("PENDING", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT")
_WHO = {USER: "The job's owner must act", SITE: "The site must act", NOBODY: "Nobody need act"}
_OF_HARDWARE = re.compile("CUDA|NCCL|ibv_|NET/|signal 6|Abort", re.IGNORECASE)
_CHECKPOINT = "submit it again, from its last checkpoint"


class Fault(NamedTuple):
    node: str
    text: str
    fatal: bool = True  # it ends the programs on the GPU; a port or heat may pass without harm


class Run(NamedTuple):
    entry: Entry  # its state is REQUEUED if nothing says more about an earlier run
    said: Said
    faults: Sequence[Fault] = ()
    refusals: Sequence[Fault] = ()  # a node's checks kept it from starting; `fatal` if for the hardware
    restarted: Sequence[str] = ()  # nodes that went down under it
    silent: Sequence[str] = ()
    hung: bool = False
    moved: bool = False


class Cause(NamedTuple):
    cause: str
    summary: str
    next: str = ""
    who: str = NOBODY
    evidence: Sequence[str] = ()

    def sentences(self) -> list[str]:
        return [
            f"{self.summary}.",
            *([f"{_WHO[self.who]}: {self.next[0].lower()}{self.next[1:]}."] if self.next else []),
        ]


def of(run: Run) -> Cause:
    found = _of(run)
    evidence = [f"Slurm: {run.entry.state}" + f", {_status(run.entry)}" * (run.entry.exit not in ("", "0:0"))]
    evidence += [f"{fault.node}: {fault.text}" for fault in (*run.refusals, *run.faults)]
    if first := _first_error(run.said.errors):
        evidence.append(f"The first error in {run.said.paths[-1]}: {_quoted(first)}")
    return found._replace(evidence=list(dict.fromkeys(evidence)))


def _of(run: Run) -> Cause:
    state, kinds = run.entry.state, {error.kind for error in run.said.errors}
    if state in WAITING:
        return Cause("pending", *waiting.explain(run.entry.reason))
    if state in ACTIVE:
        if run.hung:
            return Cause("hang", "It is running, but its collectives have stopped", _ask_hang(run), USER)
        return Cause("running", f"It is {state.lower()}" + _despite(run))
    if state == "COMPLETED":
        return Cause("completed", "It completed" + _despite(run))
    if run.refusals:
        refusal = max(run.refusals, key=lambda fault: fault.fatal)
        summary = f"It never started, because {refusal.node} failed its check: {refusal.text}"
        return Cause("hardware" if refusal.fatal else "node-failure", summary, *_again(run, refusal.node))
    ended_by_others = state in ("CANCELLED", "PREEMPTED", "OUT_OF_MEMORY")
    faults = [fault for fault in run.faults if fault.fatal] or _mild_faults_that_explain(run)
    if faults and not ended_by_others:
        return Cause(
            "hardware",
            f"The hardware of {faults[0].node} failed under it: {faults[0].text}",
            *_again(run, faults[0].node),
        )
    if state in ("NODE_FAIL", "BOOT_FAIL") or errors.NODE_FAILURE in kinds or (run.restarted and not ended_by_others):
        nodes = some(run.restarted or run.silent) or "one of its nodes"
        return Cause("node-failure", f"It lost {nodes}, which went down or stopped answering", *_again(run, nodes))
    return _of_slurms_doing(run, kinds) or _of_failure(run, kinds)


def _mild_faults_that_explain(run: Run) -> list[Fault]:
    """A port that went down does not explain a KeyError."""
    first = _first_error(run.said.errors)
    is_its_own = (
        first and first.kind in errors.OWN and (first.kind == errors.GPU_OOM or not _OF_HARDWARE.search(first.text))
    )
    if is_its_own or not (run.moved or run.entry.state == "FAILED"):
        return []
    return [fault for fault in run.faults if not only_slows(fault.text)]


def _of_slurms_doing(run: Run, kinds: set[str]) -> Cause | None:
    state = run.entry.state
    if state == "PREEMPTED" or errors.PREEMPTION in kinds:
        return Cause(
            "preempted",
            "It was preempted by a job of a higher priority",
            "Write checkpoints, or use a QOS or partition that is not preempted",
            NOBODY if state == "REQUEUED" else USER,
        )
    if state in ("TIMEOUT", "DEADLINE") or errors.TIME_LIMIT in kinds:
        if run.hung or errors.TIMEOUT in kinds:
            return Cause(
                "hang", "Its collectives had stopped, and it then reached its time limit", _ask_hang(run), USER
            )
        limit = (
            "its deadline" if state == "DEADLINE" else f"its time limit of {run.entry.time_limit}".removesuffix(" of ")
        )
        return Cause("time-limit", f"It reached {limit}", "Ask for more with --time, or go on from a checkpoint", USER)
    if state == "CANCELLED":
        by = {None: "", run.entry.uid: " by its owner"}.get(
            run.entry.cancelled_by, f" by the user with id {run.entry.cancelled_by}"
        )
        return Cause(
            "cancelled",
            f"It was cancelled{by}" + (", after its collectives had stopped" if run.hung else _despite(run)),
        )
    return None


def _of_failure(run: Run, kinds: set[str]) -> Cause:
    state, first = run.entry.state, _first_error(run.said.errors)
    if state == "OUT_OF_MEMORY" or errors.HOST_OOM in kinds:
        return Cause(
            "host-oom",
            "It ran out of main memory",
            "Ask for more with --mem or --mem-per-gpu, or use fewer data loader workers",
            USER,
        )
    if first and first.kind == errors.GPU_OOM:
        return Cause(
            "gpu-oom",
            f"It ran out of GPU memory: {_quoted(first)}",
            "Use a smaller batch, activation checkpointing, or more GPUs",
            USER,
        )
    if pipe := next((error for error in run.said.errors if error.kind == errors.OUR_PIPE), None):
        return Cause(
            "application",
            "PyTorch ended one of its programs, which was not at fault, over the Flight Recorder pipe that gpuops "
            f"names: {_quoted(pipe)}" + (f". Its first other error was {_quoted(first)}" if first else ""),
            "Set TORCH_NCCL_DEBUG_INFO_PIPE_FILE to an empty value, and submit it again",
            USER,
        )
    if (first and first.kind == errors.TIMEOUT) or (run.hung and not first):
        return Cause(
            "hang", "Its ranks waited for one another" + " until PyTorch gave up" * bool(first), _ask_hang(run), USER
        )
    if state in ("REQUEUED", "ENDED", "UNKNOWN") and not (first and first.kind in errors.OWN):
        what = "It was requeued, perhaps by a person" if state == "REQUEUED" else "Slurm has forgotten how it ended"
        return Cause(
            "unknown",
            f"{what}, and no record says more"
            + f"; its output was not read: {run.said.problem}" * bool(run.said.problem),
        )
    failed = f"It failed with {_status(run.entry)}" if run.entry.exit not in ("", "0:0") else "It failed"
    no_fault = "no hardware fault explains that" if run.faults else "no hardware fault was seen"
    if run.silent:
        return Cause(
            "unknown",
            f"{failed}, and {some(run.silent)} did not answer, so a fault there cannot be ruled out",
            "Ask again when it is back",
            SITE,
        )
    if run.said.problem == NOT_YOURS:
        return Cause("unknown", f"{failed}, and {no_fault}. Its output would say why, but {NOT_YOURS}")
    if first and first.kind == errors.PEER_GONE:
        return Cause(
            "unknown",
            f"{failed} after its ranks lost a peer, and neither its output nor a node says why",
            _ask_hang(run),
            USER,
        )
    if first:
        return Cause(
            "application",
            f"{failed}, and {no_fault}. Its first error was {_quoted(first)}",
            "Put that error right",
            USER,
        )
    unread = (
        f"Its output was not read: {run.said.problem}" if run.said.problem else "Its output has no error that we know"
    )
    return Cause("application", f"{failed}, and {no_fault}. {unread}", "Read the end of its output", USER)


def _first_error(found: Sequence[Error]) -> Error | None:
    """A timeout counts only if no rank had failed by then. An exception says more than the signal that followed it."""
    timeout = next((place for place, error in enumerate(found) if error.kind == errors.TIMEOUT), len(found))
    own = errors.own_errors(found[:timeout]) or [
        error for error in errors.own_errors(found) if error.kind == errors.SIGNAL and error.rank is not None
    ]
    ranked = sorted(own, key=lambda error: error.rank is None) if any(error.rank is not None for error in own) else own
    followers = (error for kind in (errors.TIMEOUT, errors.PEER_GONE) for error in found if error.kind == kind)
    of_the_shell = (error for error in reversed(found) if error.kind == errors.SHELL)
    return ranked[0] if ranked else next(followers, None) or next(of_the_shell, None)


def _quoted(error: Error) -> str:
    who = f" on rank {error.rank}" if error.rank is not None else ""
    return f'"{error.text[:200]}"{who}' + f", at {error.where}" * bool(error.where)


def _status(entry: Entry) -> str:
    status, _, number = entry.exit.partition(":")
    with contextlib.suppress(ValueError):
        return f"the signal {signal.Signals(int(number)).name}"
    return f"exit status {status}"


def _despite(run: Run) -> str:
    return f", although {run.faults[0].node} had a fault: {run.faults[0].text}" if run.faults else ""


def _again(run: Run, node: str) -> tuple[str, str]:
    if run.moved or run.entry.state == "REQUEUED":
        return "It was requeued", NOBODY
    return f"See gpuops repair for {node}. The job is not at fault, and its owner can {_CHECKPOINT}", SITE


def _ask_hang(run: Run) -> str:
    return f"Run gpuops nccl hang {run.entry.label or run.entry.id}, which names the rank that the others wait for"
