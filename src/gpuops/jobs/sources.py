"""Finds a job in Slurm, on its nodes and in Prometheus. Any of these may be missing."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

from .. import files, paths, programs, slurm
from ..errors import BadInput, Failure
from ..shared import hostlist
from ..text import some
from . import nodes, queue
from .prometheus import Prometheus, Series


class Sources:
    def __init__(self, name: str, *, with_metrics: bool = True, plain_id: bool = False) -> None:
        """With `plain_id`, the id of an array's last task or of a job's first part stands for that alone."""
        if not re.fullmatch(r"[1-9][0-9]{0,9}([_+][0-9]{1,10})?", name):
            raise BadInput(f"{name} is no job id such as 1234, 1234_5 or 1234+1")
        if not programs.installed("squeue"):
            raise BadInput("Slurm is not installed here; run gpuops job on a login node")
        settings = files.load(paths.CONFIGURATION / "reports.json")
        self.prometheus = Prometheus(settings) if settings.get("prometheus_url") else None
        self.missing: list[str] = []
        self.records: list[nodes.Record] = []
        self.held: list[dict[str, str]] = []  # by Prometheus's word, for nodes that gave no record
        self.measures: dict[str, Series] = {}

        self.parts: list[queue.Entry] = []  # all of an array or a heterogeneous job; `entry` is one of them
        self.earlier_run = self.forgetful = False
        self.silent: list[str] = []
        self._addresses: dict[str, str] = {}
        with self._optional("Slurm"):
            self.parts, self._addresses = queue.find(name), slurm.addresses()
        self.parts = [part for part in self.parts if not plain_id or str(part.id) == name]
        self.entry = queue.most_telling(self.parts) if self.parts else self._from_records(name)
        with self._optional("Slurm"):
            whole_array = name.isdecimal() and self.entry.label.startswith(f"{name}_")
            self.forgetful = whole_array and "slurmdbd" not in slurm.setting("AccountingStorageType")
        if self.parts and not self.entry.nodes:
            self._take_earlier_run()
        self.nodes = hostlist.expand(self.entry.nodes) if self.entry.nodes else []
        if self.nodes:
            self._read_records()
        if self.nodes and with_metrics:
            with self._optional("GPU metrics"):
                self._read_metrics()

    def addresses_of(self, names: Iterable[str]) -> dict[str, str]:
        return {node: self._addresses.get(node, node) for node in names}

    @contextlib.contextmanager
    def _optional(self, source: str) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.missing.append(f"{source}: {failure}")

    def _from_records(self, name: str) -> queue.Entry:
        """Without accounting, Slurm forgets a job five minutes after its end. Nodes check PrivateData themselves."""
        answers = self._search(int(name)) if name.isdecimal() else nodes.Answers([], {})
        if not (found := nodes.latest_run(answers.records)):
            if self.missing:
                raise Failure(f"job {name} cannot be looked up. {self.missing[0]}")
            if answers.silent:
                raise Failure(f"Slurm has no job {name}, and whether it ran is not known: {_no_answer(answers)}")
            hidden = ", or PrivateData hides it from you" if os.geteuid() and slurm.hides_jobs() else ""
            raise BadInput(f"neither Slurm nor any node knows a job {name}{hidden}")
        first, ends = found[0], [record["ended"] for record in found if record["ended"]]
        noted: dict[str, str] = next((record["slurm"] for record in found if "slurm" in record), {})
        self.missing += (
            [] if self.missing or noted else ["Slurm: it has forgotten the job, and with it the name and the state"]
        )
        cpus = sum(int(count) * int(times or 1) for count, times in re.findall(r"(\d+)(?:\(x(\d+)\))?", first["cpus"]))
        return queue.Entry(
            int(name),
            noted.get("state") or ("ENDED" if ends else "UNKNOWN"),
            name=noted.get("name", ""),
            time_limit=noted.get("time_limit", ""),
            exit=queue.exit_of(noted.get("exit_code", "")),
            restart=first["restart"],
            **{key: first[key] for key in ("uid", "user", "account", "partition", "started")},
            nodes=first["nodes"] or first["node"],
            ended=max(ends, default=None),
            cpus=cpus or None,
        )

    def all_records(self) -> list[nodes.Record]:
        """Of every run of the job, which may have been on any node."""
        answers = self._search(self.entry.id)
        if len({record["restart"] for record in answers.records}) <= (self.entry.restart or 0):
            answers = nodes.ask(self.entry.id, self._addresses)
        return [record for record in answers.records if record["uid"] == self.entry.uid]

    def _search(self, job_id: int) -> nodes.Answers:
        likely: set[str] = set()
        with contextlib.suppress(Failure):
            likely = {gpu["node"] for gpu in self.prometheus.gpus_of(job_id)} if self.prometheus else set()
        return nodes.ask(job_id, self.addresses_of(likely or self._addresses))

    def _take_earlier_run(self) -> None:
        """Slurm shows a job that was preempted or requeued as if it had never had nodes."""
        if not queue.may_have_run(self.entry):
            return
        answers = self._search(self.entry.id)
        found = nodes.latest_run([record for record in answers.records if record["uid"] == self.entry.uid])
        self.earlier_run = True
        if found:
            ended = max((record["ended"] for record in found if record["ended"]), default=None)
            where = found[0]["nodes"] or found[0]["node"]
            self.entry = self.entry._replace(nodes=where, started=found[0]["started"], ended=ended)
        else:
            self.missing.append(f"Its earlier run: {_no_answer(answers) if answers.silent else 'no node has a record'}")

    def _read_records(self) -> None:
        answers = nodes.ask(self.entry.id, self.addresses_of(self.nodes))
        self.records = nodes.latest_run([record for record in answers.records if record["uid"] == self.entry.uid])
        self.silent = [node for node in self.nodes if node in answers.silent]
        without = defaultdict(list)
        for node in sorted(set(self.nodes) - {record["node"] for record in self.records}):
            without[answers.silent.get(node, "it has none; the hooks were off, or it was pruned")].append(node)
        self.missing += [f"The job's record on {some(names)}: {why}" for why, names in without.items()]

    @property
    def span(self) -> tuple[float, float]:
        """From the end of the last prolog, and up to now for a running job."""
        started = max((record["started"] for record in self.records), default=self.entry.started or 0)
        ended = min((record["ended"] for record in self.records if record["ended"]), default=self.entry.ended)
        return started, max(ended or time.time(), started)

    def _read_metrics(self) -> None:
        if not self.prometheus:
            raise Failure("no Prometheus is set up")
        if silent := set(self.nodes) - {record["node"] for record in self.records}:
            self.held = [gpu for gpu in self.prometheus.gpus_of(self.entry.id, *self.span) if gpu["node"] in silent]
        self.measures = self.prometheus.measures(self.nodes, *self.span)
        if not any(self.measures.values()):
            raise Failure("Prometheus has none for the job's time")


def _no_answer(answers: nodes.Answers) -> str:
    return f"{some(sorted(answers.silent))} did not answer ({min(answers.silent.values())})"
