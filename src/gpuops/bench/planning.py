"""gpuops bench plan and submit: nothing is submitted unless every file is sound."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from .. import slurm
from ..errors import BadInput
from ..text import plural, printable
from . import checks, config, display, locations
from .config import Config
from .plan import Planner
from .stored import Plan

MAX_FILES = 1000


class Planned(NamedTuple):
    config: Config
    plan: Plan
    secrets: dict[str, str]


def _files(name: str) -> list[str]:
    if not os.path.isdir(name):
        return [name]
    found = (path for path in sorted(Path(name).iterdir()) if path.suffix.lower() in (".yaml", ".yml"))
    names = [str(path) for path in found if not path.name.startswith(".")]
    if not 0 < len(names) <= MAX_FILES:
        raise BadInput(f"{name} holds {len(names)} .yaml files; give a directory with 1 to {MAX_FILES}")
    return names


def _prepare(options: argparse.Namespace, *, against_cluster: bool) -> list[Planned]:
    planned: list[Planned] = []
    problems: list[str] = []
    for name in _files(options.config):
        try:
            read = config.read(name)
            vars(read).update({key: value for key in ("log_dir", "inspector") if (value := getattr(options, key))})
            checks.check(read)
            if not read.remarks.problems:
                planner = Planner(read, locations.log_directory(read, [Path(one.plan["log_dir"]) for one in planned]))
                planned.append(Planned(read, planner.build(), planner.secrets))
                if against_cluster:
                    from . import cluster

                    cluster.check(read, planned[-1].plan)
                planned[-1].plan["warnings"] = read.remarks.texts(read.remarks.warnings)
            problems += read.remarks.texts(read.remarks.problems)
        except BadInput as error:
            problems.append(str(error))
    if problems and options.json:
        print(json.dumps({"problems": problems}, indent=1))
    for line in problems or [f"warning: {warning}" for one in planned for warning in one.plan["warnings"]]:
        print(f"gpuops: {printable(line)}", file=sys.stderr)
    return [] if problems else planned


def _print_json(options: argparse.Namespace, plans: list[Plan]) -> None:
    print(json.dumps({"plans": plans} if os.path.isdir(options.config) else plans[0], indent=1))


def plan(options: argparse.Namespace) -> int:
    if not (plans := [one.plan for one in _prepare(options, against_cluster=False)]):
        return BadInput.status
    if options.json:
        _print_json(options, plans)
        return 0
    for number, one in enumerate(plans):
        print(end="\n" * bool(number))
        display.show(one)
    return 0


def submit(options: argparse.Namespace) -> int:
    from . import submit as submission

    slurm.forget_callers_defaults()
    if not (planned := _prepare(options, against_cluster=True)):
        return BadInput.status
    output = sys.stderr if options.json else sys.stdout
    for one in planned:
        one.plan["job"] = job = submission.submit(one.plan, one.secrets)
        said = f"Submitted job {job} on {plural(one.plan['nodes'], 'node')}, with logs in {one.plan['log_dir']}"
        print(printable(said), file=output, flush=True)
    plans, states = [one.plan for one in planned], {}
    if options.wait:
        try:
            states = submission.follow({one["job"]: Path(one["log_dir"]) for one in plans}, output)
        except KeyboardInterrupt:
            print(
                f"\nThe work goes on; to end it: scancel {' '.join(str(one['job']) for one in plans)}", file=sys.stderr
            )
            raise
    if options.json:
        _print_json(options, [{**one, "state": states.get(one["job"])} for one in plans])
    return int(any(state != "COMPLETED" for state in states.values()))
