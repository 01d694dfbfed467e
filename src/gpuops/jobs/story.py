"""Gathers what is known of each run of a job and of each task of an array, and has each one's cause judged."""

from __future__ import annotations

import contextlib
import functools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import Failure
from ..findings import FAIL, WAIT
from ..hooks.lost import RESTARTED
from ..repair import head
from ..shared import hostlist
from . import cause, nodes, queue, said
from .cause import Cause, Fault, Run
from .nodes import Record
from .queue import Entry
from .sources import Sources

MAX_ASKED = 10_000
MAX_TASKS = 200  # whose records and output are read
# Slurm's state alone gives their cause.
_PLAIN = ("COMPLETED", "CANCELLED", "PREEMPTED", "OUT_OF_MEMORY", *cause.WAITING)


class Story:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    def as_json(self) -> dict[str, Any]:
        entry, earlier = self.sources.entry, self.sources.earlier_run
        records = [] if earlier else self.sources.records
        found = cause.of(self._run(entry, records, silent=[] if earlier else self.sources.silent))
        return {
            "cause": found.cause,
            "why": found.sentences(),
            "who": found.who,
            "evidence": found.evidence,
            "exit": entry.exit or None,
            "runs": self._runs(found),
            "tasks": self._tasks(found),
        }

    @functools.cached_property
    def _hits(self) -> Mapping[int, list[tuple[str, Mapping[str, Any], Mapping[str, Any]]]]:
        """By job: the node, the incident and the hit. The head has them also for a node that is rebooting."""
        found = defaultdict(list)
        jobs = sorted(
            {
                part.id
                for part in (*self.sources.parts, self.sources.entry)
                if part.state != "COMPLETED" or part.restart != 0
            }
        )
        with contextlib.suppress(Failure):  # the nodes' records say the same
            for node, incidents in head.ask("history", jobs=jobs[:MAX_ASKED])["nodes"].items():
                for incident in incidents:
                    for hit in incident["jobs"]:
                        found[hit["id"]].append((node, incident, hit))
        return found

    def _run(
        self, entry: Entry, records: Sequence[Record], following: Sequence[Record] = (), silent: Sequence[str] = ()
    ) -> Run:
        if entry.state in cause.WAITING:
            return Run(entry, said.Said([], []))
        began = min((record["started"] for record in records), default=entry.started or 0)
        ended = max((record["ended"] or math.inf for record in records), default=entry.ended or math.inf)
        hits = [
            (node, incident, hit)
            for node, incident, hit in (self._hits.get(entry.id, ()) if entry.state != "COMPLETED" else ())
            if (incident["ended"] or math.inf) >= began
            and incident["started"] <= ended + 60
            and hit["restart"]
            == (records[0]["restart"] if records else hit["restart"] if entry.restart is None else entry.restart)
        ]
        faults = [
            Fault(node, hit["fault"], any(its["remedy"] != WAIT for its in incident["faults"]))
            for node, incident, hit in hits
        ]
        refusals = []
        for record in records:
            held = {gpu["pci"] for gpu in record["gpus"]}
            for finding in sorted(record["findings"], key=lambda finding: "xid" not in finding):
                if finding["severity"] == FAIL and finding["hook"] == "prolog":
                    refusals.append(Fault(record["node"], finding["message"], "remedy" in finding))
                elif (
                    finding["severity"] == FAIL
                    and "remedy" in finding
                    and ("gpu" not in finding or finding["pci"] in held)
                ):
                    faults.append(Fault(record["node"], finding["message"], finding["remedy"] != WAIT))
        wanted = entry.state not in ("COMPLETED", *cause.ACTIVE) and entry.nodes and not refusals
        return Run(
            entry,
            said.by_run(entry, records, following) if wanted else said.Said([], []),
            faults,
            refusals,
            [record["node"] for record in records if any(its["message"] == RESTARTED for its in record["findings"])],
            silent,
            any(record.get("hung") for record in records),
            any(hit["moved"] for _, _, hit in hits),
        )

    def _runs(self, last: Cause) -> list[dict[str, Any]]:
        """Empty for a job that was never requeued."""
        entry = self.sources.entry
        accounted = queue.accounted_runs(entry) if entry.restart != 0 else []
        if not entry.restart and len(accounted) < 2 and not self.sources.earlier_run:
            return []
        by_restart = defaultdict(list)
        for record in self.sources.all_records():
            by_restart[record["restart"]].append(record)
        count = entry.restart if entry.restart is not None else len(accounted) - (not self.sources.earlier_run)
        runs = []
        for restart in range(count):
            records = nodes.latest_run(by_restart[restart])
            own = (
                accounted[restart]
                if len(accounted) in (count, count + 1)
                else entry._replace(state="REQUEUED", nodes="", started=None, ended=None, exit="")
            )
            if records:
                ends = [record["ended"] for record in records if record["ended"]]
                own = own._replace(
                    nodes=records[0]["nodes"] or records[0]["node"],
                    started=records[0]["started"],
                    ended=max(ends, default=None),
                )
            state = own.state if own.state in ("NODE_FAIL", "PREEMPTED", "OUT_OF_MEMORY", "TIMEOUT") else "REQUEUED"
            run = self._run(own._replace(state=state, restart=restart), records, by_restart[restart + 1])
            runs.append(_described(restart, own, cause.of(run)))
        current = entry._replace(nodes="", started=None, ended=None) if self.sources.earlier_run else entry
        return [*runs, _described(count, current, last)]

    def _tasks(self, shown: Cause) -> dict[str, list[str]]:
        """The labels of an array's tasks, or of a heterogeneous job's parts, by cause."""
        found: dict[str, list[str]] = defaultdict(list)
        read = 0
        for part in self.sources.parts if len(self.sources.parts) > 1 else ():
            if part.label == self.sources.entry.label:
                name = shown.cause
            elif part.state in _PLAIN or part.state in cause.ACTIVE or not part.nodes:
                name = cause.of(Run(part, said.Said([], []))).cause
            elif (read := read + 1) > MAX_TASKS:
                name = "unknown"
            else:
                answers = nodes.ask(part.id, self.sources.addresses_of(hostlist.expand(part.nodes)))
                records = nodes.latest_run([record for record in answers.records if record["uid"] == part.uid])
                name = cause.of(self._run(part, records, silent=sorted(answers.silent))).cause
            found[name].append(part.label)
        if read > MAX_TASKS:
            self.sources.missing.append(
                f"Only the first {MAX_TASKS} failed tasks were looked into; ask for another by its id"
            )
        return dict(found)


def _described(restart: int, entry: Entry, found: Cause) -> dict[str, Any]:
    where = hostlist.expand(entry.nodes) if entry.nodes else []
    return {
        "restart": restart,
        "nodes": where,
        "started": entry.started,
        "ended": entry.ended,
        "cause": found.cause,
        "why": found.sentences()[0],
    }
