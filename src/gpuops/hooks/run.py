"""One run of a hook: its steps, each timed and none able to stop the next, and what they found."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from .. import files, processes, slurm, state
from ..errors import Failure
from ..findings import FAIL, INFO, WARN, Finding, failures
from ..health import ecc, memory
from ..health.check import Check
from ..settings import Settings
from . import log, records
from .job import Job

AnyRun = TypeVar("AnyRun", bound="Run")


class Run:
    def __init__(self, hook: str, settings: Settings) -> None:
        self.hook = hook
        self.settings = settings
        self.findings: list[Finding] = []
        self.holds: list[str] = []
        self.failed_scripts: list[str] = []
        self.steps: list[dict[str, Any]] = []

    def __str__(self) -> str:
        return self.hook

    @functools.cached_property
    def check(self) -> Check:
        return Check(self.settings)

    def look_again(self) -> None:
        vars(self).pop("check", None)

    @property
    def failed(self) -> bool:
        return bool(failures(self.findings))

    def step(self: AnyRun, name: str, action: Callable[[AnyRun], str | None], *, is_check: bool = False) -> None:
        """`action` returns what it did, or None if it had nothing to do. Its own error drains only if it is a check."""
        began = time.perf_counter()
        try:
            did = action(self)
        except Exception as error:
            did = f"error: {error if isinstance(error, (Failure, OSError)) else repr(error)}"
            self.report([Finding(FAIL if is_check else WARN, f"the step {name} failed with an {did}")])
        if did is not None:
            milliseconds = round((time.perf_counter() - began) * 1000, 1)
            self.steps.append({"hook": self.hook, "name": name, "ms": milliseconds, "did": did})

    def report(self, findings: Iterable[Finding]) -> str:
        found = list(findings)
        for finding in found:
            if finding not in self.findings:
                self.findings.append(finding)
                self.log(finding)
        return "; ".join(dict.fromkeys(finding.message for finding in found))[:1000] or "passed"

    def log(self, finding: Finding) -> None:
        (log.note if finding.severity == INFO else log.problem)(f"{self}: {finding.severity}: {finding.message}")

    def hold(self, finding: Finding) -> None:
        """Fail for a cause that the periodic check cannot look at again, so that only a person resumes the node."""
        self.report([finding._replace(severity=FAIL)])
        self.holds.append(finding.message)

    def blame(self, pid: int, finding: Finding) -> None:
        """Fail for a process; the node comes back when that is gone."""
        self.report([finding])
        process = processes.find(pid) or processes.Process(pid, 0)
        with memory.updated() as remembered:
            others = [entry for entry in remembered.survivors if entry[0] != pid]
            remembered.survivors = [*others, [*process, finding.message]]

    def check_node(self, since: float) -> None:
        def judged(part: Callable[[memory.Memory], Iterator[Finding]], run: Run) -> str:
            if run.settings.gpu_count or run.settings.health:
                _ = run.check.answers  # NVML may be slow, so it is asked before the lock is taken
            with memory.updated() as remembered:
                # An application's Xid that the prolog is the first to read is an earlier job's.
                found = part(remembered)
                return run.report(
                    item for item in found if (run.hook, item.severity) != ("prolog", INFO) or not item.xid
                )

        for name, part in self.check.parts(since).items():
            # A job that needs RxDM waits for it later on, and no other job cares.
            if (self.hook, name) != ("prolog", "rxdm"):
                self.step(name, functools.partial(judged, part), is_check=True)
        self.report(ecc.left_off())


class JobRun(Run):
    def __init__(self, hook: str, settings: Settings, job: Job, kept: dict[str, Any] | None = None) -> None:
        super().__init__(hook, settings)
        self.job = job
        # The prolog notes each change here before it makes it. The epilog undoes those, and never rereads the comment.
        self.kept = kept or {"record": records.begin(job), "undo": {}, "ticks": processes.ticks_now()}
        self.record: records.Record = self.kept["record"]
        self.variables: list[str] = []  # lines for the SPANK plugin
        self.messages: list[str] = []

    def __str__(self) -> str:
        return f"{self.hook} of job {self.job.id}"

    @property
    def gpus(self) -> list[str]:
        """The PCI addresses of the job's GPUs."""
        return [gpu["pci"] for gpu in self.record["gpus"]]

    @property
    def own_gpus(self) -> list[str]:
        """Those that no other job has a share in."""
        others = (state.load(job_id).get("record", {}) for job_id in state.job_ids() if job_id != self.job.id)
        shared = {gpu["pci"] for record in others for gpu in record.get("gpus", ())}
        mig = {gpu["pci"] for gpu in self.record["gpus"] if gpu["mig"]}
        return [] if self.job.shares_gpus else [address for address in self.gpus if address not in shared | mig]

    def alone(self) -> bool:
        """Whether the job has the whole node. If that is not known, it has not."""
        if set(state.job_ids()) - {self.job.id}:
            return False
        with contextlib.suppress(Failure):
            return self.job.has_all_cpus(self.settings.cpus or slurm.node(self.job.node).cpus)
        return False

    def will_undo(self, what: str, details: Any) -> None:
        self.kept["undo"][what] = details
        state.save(self.job.id, self.kept)

    def has_undone(self, what: str) -> bool:
        """Whether there was anything to undo. Other jobs' hooks see at once that it is over."""
        if not self.kept["undo"].pop(what, None):
            return False
        state.save(self.job.id, self.kept)
        return True

    def refuse(self, request: str, why: str) -> str:
        """Every node of the job comes to the same answer, and the user should hear it once."""
        if self.job.on_first_node:
            self.messages.append(f"--comment={request} is ignored: {why}")
        return f"refused: {why}"

    def apologise(self, request: str, failure: Exception) -> str:
        self.messages.append(f"--comment={request} failed on {self.job.node}, so the job runs without it: {failure}")
        return self.report([Finding(WARN, f"{request} failed: {failure}")])

    def instruct_plugin(self) -> None:
        for name, lines in (("environment", self.variables), ("messages", self.messages)):
            if lines:
                files.replace(state.directory(self.job.id) / name, "".join(f"{' '.join(x.split())}\n" for x in lines))

    def save_record(self) -> None:
        self.record["steps"] += self.steps
        self.record["findings"] += [{"hook": self.hook, **finding.as_json()} for finding in self.findings]
        try:
            records.save(self.record)
        except OSError as error:
            log.problem(f"{self}: the job's record was not written: {error}")
