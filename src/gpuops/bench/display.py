"""A plan in words."""

from __future__ import annotations

import itertools
import shlex
from collections.abc import Iterable, Mapping

from .. import terminal
from ..text import plural
from .stored import Plan, Step


def show(plan: Plan) -> None:
    gpus = sum(worker["gpus"] for worker in plan["workers"])
    size = f"{plural(plan['nodes'], 'node')}, {plural(gpus, 'GPU')} in use and {len(plan['idle_gpus'])} idle"
    terminal.lines([f"{plan['source']}: {plan['mode']} on {size}", f"Logs go to {plan['log_dir']}"])
    rows = [[f"{w['role']} {w['index']}", str(w["gpus"]), _places(w["placement"])] for w in plan["workers"]]
    rows += [["idle", str(len(plan["idle_gpus"])), _places(plan["idle_gpus"])]] if plan["idle_gpus"] else []
    terminal.section("Placement", terminal.table([["Worker", "GPUs", "Where"], *rows]))
    terminal.section("Submission", [shlex.join(plan["sbatch"])])
    for step in (*plan["setup"], *(step for one in plan["rounds"] for kind in one.values() for step in kind)):
        terminal.section(f"Step {step['name']}, logged in {step['log']}", [shlex.join(step["srun"]), _inside(step)])


def _places(slots: Iterable[Mapping[str, int]]) -> str:
    by_node = itertools.groupby(slots, key=lambda slot: slot["node"])
    spans = ((node, [slot["gpu"] for slot in its]) for node, its in by_node)
    return ", ".join(f"node{node} GPU {gpus[0]}" + (f"-{gpus[-1]}" if gpus[1:] else "") for node, gpus in spans)


def _inside(step: Step) -> str:
    if "needs" in step:
        return f"  which looks for {', '.join(step['needs'])}"
    variables = [f"{name}={shlex.quote(value)}" for name, value in step["env"].items()]
    where = f" in {step['directory']}" if "directory" in step else ""
    return f"  which runs{where}: {' '.join([*variables, shlex.join([*step.get('wrapper', ()), *step['command']])])}"
