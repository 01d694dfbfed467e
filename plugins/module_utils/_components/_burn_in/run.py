"""The acceptance test. It runs as jobs, in a reservation that keeps other people's jobs off the nodes."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypedDict

from ..._shared import hostlist
from ..._shared.errors import Failure
from ..._shared.node_states import MAINTENANCE, OURS, OUT_OF_SERVICE
from ..._system._commands import Completed, attempt, complaint, last_lines, run, wait_for
from ..._system._host import Host
from .._runtime import COMMAND as GPUOPS
from .._slurm import client
from . import judge, nccl_tests
from .judge import Group, Outcome

REASON = f"{MAINTENANCE}burn-in: "
AT_ONCE = 128
# By DCGM's level.
DIAGNOSTIC_MINUTES = {0: 0, 1: 5, 2: 20, 3: 120, 4: 360}
NCCL_MINUTES = 10


class Parameters(TypedDict):
    nodes: dict[str, dict[str, Any]]  # by name in Slurm, the number of gpus, their model, and its leaf
    user: str
    diag_level: int
    nccl_test: str | None
    srun_options: list[str]
    size: str
    node_floor: int
    pair_floor: int
    tolerance_percent: int
    wait: int
    resume: bool


def converge(host: Host, parameters: Parameters) -> dict[str, Any]:
    if not host.intend(f"test {hostlist.summary(parameters['nodes'])}"):
        return {}
    test = BurnIn(parameters)
    with test.reserved() as nodes:
        try:
            test.examine(nodes)
        except BaseException:
            test.faults.update({node: "the test was interrupted" for node in test.resumed if node not in test.faults})
            raise
        finally:
            test.drain_the_faulty()
    problems = {**test.untested, **test.faults}
    passed = [node for node in parameters["nodes"] if node not in problems]
    if problems:
        lines = (f"- {node}: {problems[node]}" for node in sorted(problems, key=hostlist.natural_order))
        raise Failure("\n".join([f"{len(passed)} of {len(parameters['nodes'])} nodes passed.", *lines]))
    return {"passed": hostlist.summary(passed), "bandwidth": test.figures}


class BurnIn:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.hardware = parameters, parameters["nodes"]
        self.reservation = f"gpuops-burn-in-{os.getpid()}"
        self.faults: dict[str, str] = {}
        self.untested: dict[str, str] = {}
        self.figures: dict[str, float] = {}
        self.resumed: list[str] = []
        listing = run("sinfo", "--all", "--Node", "--noheader", "--format=%N %a %R")
        self.partitions: dict[str, list[str]] = {}
        for node, partition in re.findall(r"(?m)^(\S+) up (\S+)", listing):
            self.partitions.setdefault(node, []).append(partition)

    @contextlib.contextmanager
    def reserved(self) -> Iterator[list[str]]:
        """It ends by itself, should this module be killed."""
        known = client.nodes()
        for name in self.hardware:
            node = known.get(name)
            if not node or name not in self.partitions or not node.registered:
                self.untested[name] = "not tested: it does not respond, or is in no partition that is up"
            elif node.states & OUT_OF_SERVICE and (node.reason.startswith(REASON) or self.parameters["resume"]):
                self.resumed.append(name)
            elif node.states & OUT_OF_SERVICE:
                self.untested[name] = f"not tested: it is drained ({node.reason}); see gpuops_burn_in_resume"
        if not (nodes := [name for name in self.hardware if name not in self.untested]):
            yield []
            return
        minutes = self.parameters["wait"] // 60 + DIAGNOSTIC_MINUTES[self.parameters["diag_level"]] + 12 * NCCL_MINUTES
        settings = (
            f"Users={self.parameters['user']}",
            "StartTime=now",
            f"Duration={minutes}",
            "Flags=IGNORE_JOBS,OVERLAP",
        )
        run(
            "scontrol",
            "create",
            "reservation",
            f"ReservationName={self.reservation}",
            f"Nodes={hostlist.summary(nodes)}",
            *settings,
        )
        try:
            if self.resumed:
                run("scontrol", "update", f"NodeName={hostlist.summary(self.resumed)}", "State=RESUME")
            yield nodes
        finally:
            attempt("scancel", f"--reservation={self.reservation}")
            wait_for(lambda: attempt("scontrol", "delete", f"ReservationName={self.reservation}").stderr, 60)

    def examine(self, nodes: list[str]) -> None:
        self.untested.update(self._still_busy(nodes))
        nodes = [node for node in nodes if node not in self.untested]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            self.faults.update({node: fault for node, fault in zip(nodes, pool.map(self._diagnose, nodes)) if fault})
        if not self.parameters["nccl_test"]:
            return
        # Only like is compared with like, and a job cannot span partitions.
        kinds: dict[tuple[Any, ...], list[str]] = {}
        for node in nodes:
            kinds.setdefault(
                (self.hardware[node]["gpus"], self.hardware[node]["model"], self.partitions[node][0]), []
            ).append(node)
        tolerance = self.parameters["tolerance_percent"] / 100
        pairs = functools.partial(judge.within_and_across, {node: self.hardware[node]["leaf"] for node in nodes})
        stages = ((judge.singles, self.parameters["node_floor"]), (pairs, self.parameters["pair_floor"]))
        for (gpus, *_), alike in kinds.items():
            for stage, floor in stages[gpus == 1 :]:
                sound = [node for node in alike if node not in self.faults]
                self.faults.update(stage(sound, self._measure, floor, tolerance))

    def _still_busy(self, nodes: list[str]) -> dict[str, str]:
        def busy() -> str:
            return hostlist.summary({node for its in client.jobs().values() for node in its} & set(nodes))

        left = hostlist.expand(wait_for(busy, self.parameters["wait"]))
        return dict.fromkeys(left, "not tested: it still runs jobs; see gpuops_burn_in_wait_seconds")

    def _srun(self, group: Group, minutes: int, *arguments: str, env: Mapping[str, str] | None = None) -> Completed:
        return attempt(
            *(
                "runuser",
                "-u",
                self.parameters["user"],
                "--",
                "srun",
                "--job-name=gpuops-burn-in",
                "--chdir=/",
                "--quiet",
            ),
            *(f"--reservation={self.reservation}", f"--partition={self.partitions[group[0]][0]}", "--immediate=300"),
            *(
                f"--nodelist={','.join(group)}",
                f"--nodes={len(group)}",
                f"--gres=gpu:{self.hardware[group[0]]['gpus']}",
            ),
            *("--exclusive", "--kill-on-bad-exit=1", f"--time={minutes}", *arguments),
            timeout=minutes * 60 + 900,
            env=env,
        )

    def _diagnose(self, node: str) -> str:
        if not (level := self.parameters["diag_level"]):
            return ""
        command = ("dcgmi", "diag", "-r", str(level), "-j")
        result = self._srun((node,), DIAGNOSTIC_MINUTES[level], "--ntasks=1", *command)
        judged = attempt(str(GPUOPS), "health", "explain", "-", "--json", stdin=result.stdout)
        try:
            findings = json.loads(judged.stdout)["findings"]
        except ValueError:
            return f"DCGM's diagnostic gave no result: {last_lines(result.stdout + result.stderr, 3)}"
        return "; ".join(finding["message"] for finding in findings if finding["severity"] in ("fail", "unknown"))

    def _measure(self, groups: Sequence[Group]) -> dict[Group, Outcome]:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            return dict(zip(groups, pool.map(self._bandwidth, groups)))

    def _bandwidth(self, group: Group) -> Outcome:
        gpus, size = self.hardware[group[0]]["gpus"], self.parameters["size"]
        # One node needs no MPI. On two, the default algorithm would hide a slow fabric.
        tasks, each, env = (1, gpus, {}) if len(group) == 1 else (gpus, 1, {"NCCL_ALGO": "Ring"})
        options = (f"--ntasks-per-node={tasks}", *self.parameters["srun_options"])
        result = self._srun(
            group,
            NCCL_MINUTES,
            *options,
            str(self.parameters["nccl_test"]),
            "-b",
            size,
            "-e",
            size,
            "-g",
            str(each),
            env=env,
        )
        try:
            self.figures[",".join(group)] = figure = nccl_tests.bus_bandwidth(result.stdout, gpus * len(group))
        except Failure as failure:
            return f"{failure}: {complaint(result)}" if result.returncode else str(failure)
        return f"nccl-tests failed: {complaint(result)}" if result.returncode else figure

    def drain_the_faulty(self) -> None:
        known = client.nodes()
        unproven = {node: why for node, why in self.untested.items() if node in self.resumed}
        for node, why in {**unproven, **self.faults}.items():
            reason = known[node].reason
            if not reason or reason.startswith(OURS):  # unless a person has drained it meanwhile
                text = " ".join(why.replace('"', "'").split())[:200]
                run("scontrol", "update", f"NodeName={node}", "State=DRAIN", f"Reason={REASON}{text}")
