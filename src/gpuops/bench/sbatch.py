"""The job's request to Slurm."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from . import values
from .config import Config

GPU_REQUESTS = ("--gpus -G", "--gpus-per-node", "--gpus-per-task", "--gpus-per-socket")
# The plan depends on these.
OURS = ("--nodes -N", "--ntasks -n", "--ntasks-per-node", "--output -o", "--wrap", "--array -a", "--wait -W")
INSPECTOR = "--nccl-inspector"


def option(arguments: Sequence[str], names: str) -> str | None:
    """The value of the last one, in any of the ways of writing it; None if there is none."""
    found = None
    for argument, following in zip(arguments, [*arguments[1:], ""]):
        for name in names.split():
            if argument == name:
                found = "" if following.startswith("-") else following
            elif argument.startswith(f"{name}=" if name.startswith("--") else name):
                found = argument[len(name) :].removeprefix("=")
    return found


def check_extra_args(config: Config) -> None:
    extra = config.extra_args
    for before, argument in zip(["", *extra], extra):
        if not argument.startswith("-") and (not before.startswith("-") or "=" in before):
            config.problem("extra_args", f"has {argument!r:.60}, which is no option; quote a value with spaces")
    for names in (names for names in OURS if option(extra, names) is not None):
        config.problem("extra_args", f"cannot have {names.split()[0]}, which the plan decides")
    if not (option(extra, "--export") or "ALL").upper().startswith("ALL"):
        config.problem("extra_args", "can have --export only with ALL; the job needs its environment")
    try:
        time_limit(config)
    except ValueError as error:
        config.problem("extra_args", f"has a --time that {error}")
    asked = re.search(r"(?:^|,)gpu(?::\D[^:,]*)?(?::(\d+))?(?:,|$)", option(extra, "--gres") or "")
    count = (asked[1] or "1") if asked else (option(extra, "--gpus-per-node") or "").rpartition(":")[2]
    if count.isdecimal() and int(count) < config.gpus_per_node:
        config.problem("extra_args", f"asks for {count} GPUs a node, and gpus_per_node is {config.gpus_per_node}")


def time_limit(config: Config) -> values.TimeLimit:
    given = option(config.extra_args, "--time -t")
    return config.job_time if given is None else values.parse_time(given)


def wants_inspector(config: Config) -> bool:
    return config.inspector or option(config.extra_args, INSPECTOR) not in (None, "off", "0")


def command(config: Config, nodes: int, plan_file: Path) -> list[str]:
    extra, per_node = config.extra_args, config.gpus_per_node
    settings = {
        "partition": config.partition,
        "account": config.account,
        "job-name": config.job_name,
        "time": config.job_time.text,
        "nodes": nodes,
        "ntasks": nodes * per_node,
        "ntasks-per-node": per_node,
        "segment": nodes if config.set_segment else None,
        "output": f"{str(plan_file.parent).replace('%', '%%')}/slurm-%j.out",
        "open-mode": "append",
    }
    arguments = ["sbatch", "--parsable", *(f"--{name}={value}" for name, value in settings.items() if value)]
    # A neighbour would skew the figures, and another benchmark would take the same ports.
    if option(extra, "--exclusive --oversubscribe -s") is None:
        arguments.append("--exclusive")
    arguments += extra
    gres = option(extra, "--gres") or ""
    if not re.search(r"(^|,)gpu\b", gres) and all(option(extra, names) is None for names in GPU_REQUESTS):
        # Only the last --gres counts.
        arguments.append(f"--gres={','.join(filter(None, [gres, f'gpu:{per_node}']))}")
    return [*arguments, f"--wrap=exec {shlex.join([_program(), 'bench', 'run', f'--plan={plan_file}'])}"]


def _program() -> str:
    return os.path.abspath(sys.argv[0]) if os.path.basename(sys.argv[0]) == "gpuops" else "gpuops"
