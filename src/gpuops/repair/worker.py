"""One pass of repair: it goes as far as it can, and ends. All that it knows is in the incident, on disk."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import files, locks, slurm, state
from ..errors import Failure
from ..findings import FAIL, WAIT, Finding, hardware_faults
from ..health import device, memory, nvml
from ..health.check import Check
from ..hooks import decisions, drain, log
from ..incidents import history, jobs, model, policy
from ..incidents.model import Incident, Step
from ..incidents.policy import Policy
from ..settings import Settings
from ..shared.node_states import GIVEN_UP, OURS, OUT_OF_SERVICE, REPAIRING
from ..text import printable, some
from . import head, ladder, metrics, proof, steps
from .steps import Done, NotYet
from .watcher import HEAD_SILENT, SETTLED, WAITING

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
MAX_TRIES = 5  # of a step that is cut short, perhaps because it brings the node down
DOING = {ladder.RESET: "resetting", ladder.REBOOT: "rebooting", ladder.PROOF: "testing"}


def main(_: Sequence[str]) -> int:
    settings, rules = Settings.load(required=True), policy.load()
    with locks.held(locks.REPAIR, wait=False) as got:
        if not got or not rules or settings.unreadable:
            return WAITING
        repair = Repair(settings, rules)
        repair.attend_to_jobs()
        repair.synchronise()
        repair.run()
        synchronised = repair.synchronise()
        _note_identities(settings)
        metrics.publish(incidents := history.load(), rules)
    return WAITING if model.current(incidents) else SETTLED if synchronised else HEAD_SILENT


def _note_identities(settings: Settings) -> None:
    """Once after each boot, which is when a card may have been replaced."""
    known, boot = files.load_or_empty(history.identities_path()), files.value(BOOT_ID)
    if known.get("boot") != boot and (addresses := Check(settings).expected):
        answers = nvml.ask(lambda gpu, _: device.identity(gpu), addresses, settings.deadline_seconds)
        read = {address: {key: its[key] for key in ("uuid", "serial")} for address, its in answers.values.items()}
        if read:
            files.save(
                history.identities_path(), {"format": 1, "boot": boot, "gpus": {**known.get("gpus", {}), **read}}
            )


class Repair:
    def __init__(self, settings: Settings, rules: Policy) -> None:
        self.settings, self.rules = settings, rules
        self.name, self.boot = slurm.node_name(settings), files.value(BOOT_ID)

    def synchronise(self) -> bool:
        with contextlib.suppress(Failure):  # a repair that needs the head says so itself
            head.synchronise(self.name)
            return True
        return False

    def attend_to_jobs(self) -> None:
        for job_id in state.job_ids():
            with locks.held(job_id, wait=False) as got:  # or its epilog is running, and does the same
                if got and (kept := state.load(job_id)).get("started"):
                    try:
                        if did := jobs.attend(kept["record"], self.rules, has_ended=False):
                            log.problem(did)
                    except Failure as failure:
                        log.problem(f"job {job_id} was not told of the fault: {failure}")

    def run(self) -> None:
        while incident := model.current(history.load()):
            try:
                self._advance(incident)
            except (NotYet, Failure) as reason:
                text = str(reason) if isinstance(reason, NotYet) else f"Repair waits for an answer: {reason}"
                if text != incident["next"]:
                    log.note(f"repair: {text}")
                    with self._changed(incident) as stored:
                        stored["next"] = text
                return

    @contextlib.contextmanager
    def _changed(self, incident: Incident) -> Iterator[Incident]:
        """The hooks add to an incident meanwhile, so each change is made to the stored one."""
        with history.updated(wakes_watcher=False) as incidents:
            yield (stored := next(its for its in incidents if its["id"] == incident["id"]))
        incident.update(stored)

    def _advance(self, incident: Incident) -> None:
        """Makes one change, or raises NotYet."""
        if ladder.has_rebooted(incident, self.boot):
            self._end(incident, Done(True))
        with locks.held(locks.DRAIN):
            node = slurm.node(self.name)
            if not node.states & OUT_OF_SERVICE or ladder.was_resumed_meanwhile(incident, node):
                self._back_in_service(incident)
                return
        hold = ladder.held_off(node, self.rules, self.settings.resumes_per_day, memory.snapshot().holds)
        if hold:
            raise NotYet(hold)
        if model.remedy(incident["faults"]) == WAIT and not ladder.is_claimed(node):
            raise NotYet("No reset or reboot cures this. The node resumes once the fault has cleared.")
        if not incident["counted"]:
            head.ask("failed", node=self.name)
            with self._changed(incident) as stored:
                stored["counted"] = True
        if running := state.job_ids() or sorted(slurm.jobs_on(self.name)):
            raise NotYet(f"Repair starts once job {some(map(str, running))} has ended.")
        if not incident["steps"]:
            self._get_leave(incident, node)
        self._take_next_step(incident)

    def _back_in_service(self, incident: Incident) -> None:
        if incident["drained"]:
            history.close(ladder.outcome_of(incident))
        else:  # the controller did not answer at the time
            prefix = REPAIRING if any(fault["under_load"] for fault in incident["faults"]) else OURS
            drain.set_drained(self.name, _for_slurm(prefix + _short(incident)), "drained")
            history.note_drained()

    def _get_leave(self, incident: Incident, node: slurm.Node) -> None:
        if halted := head.ask("may start")["halted"]:
            raise NotYet(f"No new repair starts, because {halted}. Find the cause, and run gpuops repair continue.")
        standing = hardware_faults(proof.health(self.settings))
        history.note(standing)
        head.compare_all_next_time()  # a repeat offender must not pass because this node has lost its history
        head.synchronise(self.name)
        incident.update(model.current(history.load()) or incident)
        has_gone = not ladder.is_claimed(node) and not any(finding.remedy != WAIT for finding in standing)
        if has_gone and not incident["steps"] and not ladder.offence(incident, history.load(), self.rules):
            self._claim(incident, f"{REPAIRING}{_short(incident)}; {DOING[ladder.PROOF]}")
            self._begin(incident, ladder.PROOF)  # there is nothing to cure

    def _take_next_step(self, incident: Incident) -> None:
        rules = self.rules._replace(other_duty=self.rules.other_duty or steps.other_duty())
        offence = ladder.offence(incident, history.load(), rules)
        name = ladder.next_step(incident, rules, offender=bool(offence))
        if not name:
            if offence or not ladder.worth_proving_again(incident, self.boot) or proof.health(self.settings):
                self._give_up(incident, rules, offence)
                raise NotYet(f"A person must act: {ladder.advice(incident, rules, offence)}.")
            name = ladder.PROOF
        if name == ladder.STOP:
            self._give_up(incident, rules, offence)
        elif name != ladder.RESUME:
            self._claim(incident, f"{REPAIRING}{_short(incident)}; {DOING.get(name, 'giving up')}")
        self._begin(incident, name)
        if incident["steps"][-1]["tries"] > MAX_TRIES and name != ladder.RESUME:
            self._end(incident, Done(False, f"it was cut short {MAX_TRIES} times"))
        elif name == ladder.RESUME:
            self._resume(incident)
        else:
            self._carry_out(incident, name)

    def _carry_out(self, incident: Incident, name: str) -> None:
        try:
            if not self.synchronise() and name == ladder.REBOOT and self.settings.booted:
                raise NotYet("The reboot waits until the head has the incident, which this node would forget.")
            done = Done(True) if name == ladder.STOP else steps.carry_out(name, incident, self.settings)
        except NotYet:
            with self._changed(incident) as stored:
                stored["steps"][-1]["tries"] -= 1  # it was not cut short
            raise
        self._end(incident, done)

    def _give_up(self, incident: Incident, rules: Policy, offence: str) -> None:
        self._claim(incident, f"{GIVEN_UP}{_short(incident)}; {ladder.advice(incident, rules, offence)}")

    def _still_ours(self) -> slurm.Node:
        node = slurm.node(self.name)
        if not node.states & OUT_OF_SERVICE or not ladder.is_ours(node):
            raise NotYet("Someone has changed the node's state.")
        return node

    def _claim(self, incident: Incident, reason: str) -> None:
        """Under such a reason the periodic check does not resume the node."""
        reason = _for_slurm(reason)
        with locks.held(locks.DRAIN):
            node = self._still_ours()
            if "DRAIN" not in node.states or not node.reason.startswith(reason):
                drain.set_drained(self.name, reason, "kept drained")
            with self._changed(incident) as stored:
                stored["claimed"], stored["drained"] = True, stored["drained"] or time.time()
        if state.job_ids():
            raise NotYet("A job has just arrived.")

    def _begin(self, incident: Incident, name: str) -> None:
        with self._changed(incident) as stored:
            if not stored["steps"] or stored["steps"][-1]["ended"]:
                log.problem(f"repair: the step {name} begins")
                stored["steps"].append(
                    Step(name=name, started=time.time(), ended=None, boot=self.boot, tries=0, ok=None, detail="")
                )
                stored["next"] = f"Repair is at the step {name}."
            stored["steps"][-1]["tries"] += 1

    def _end(self, incident: Incident, done: Done) -> None:
        with self._changed(incident) as stored:
            step = stored["steps"][-1]
            step["ended"], step["ok"], step["detail"] = time.time(), done.ok, done.detail
        result = {True: "is done", False: "failed", None: "could not tell"}[done.ok]
        log.problem(f"repair: the step {step['name']} {result}" + f": {done.detail}" * bool(done.detail))

    def _resume(self, incident: Incident) -> None:
        with locks.held(locks.DRAIN):
            proved = next(step for step in reversed(incident["steps"]) if step["name"] == ladder.PROOF)
            # The proof may be old, or a fault may have come since, and would have found the node drained already.
            if proved["boot"] != self.boot or any(event.severity == FAIL for event in _kernel_events(self.settings)):
                self._end(incident, Done(False, "the proof no longer holds"))
                self._begin(incident, ladder.PROOF)
                return
            self._still_ours()
            slurm.update_node(self.name, "State=RESUME")
            self._end(incident, Done(True))
            history.close(model.REPAIRED)


def _kernel_events(settings: Settings) -> list[Finding]:
    with memory.updated() as remembered:
        return list(Check(settings).kernel_log(remembered, time.time())) if settings.health else []


def _short(incident: Incident) -> str:
    return model.headline(incident)[: decisions.MAX_REASON]


def _for_slurm(reason: str) -> str:
    return printable(reason).replace('"', "'")
