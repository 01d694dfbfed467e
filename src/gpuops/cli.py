"""The gpuops command. A subcommand's code is imported only when it is used, which keeps each of them quick."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from . import __version__
from .errors import BadInput, Failure
from .text import printable

# Each module has configure(parser), which sets the default `run`.
COMMANDS = {
    "bench": ("bench.command", "plan, submit and compare disaggregated TensorRT-LLM benchmarks"),
    "health": ("health.command", "check this node's GPUs and fabric, or judge a saved log"),
    "job": ("jobs.command", "say why a job ended, waits or hangs, and how its GPUs fared"),
    "nccl": ("nccl.command", "find the rank that slows a job's collectives, or that they hang on"),
    "repair": ("repair.command", "show the nodes' incidents and repairs, or let halted repairs go on"),
    "status": ("status.command", "say what is broken, what happened lately, and what needs a person"),
    "usage": ("usage.command", "say who used, wasted or lost GPU hours"),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Left to find the terminal's width, argparse would import shutil and three compression libraries.
        super().__init__(formatter_class=lambda prog: argparse.HelpFormatter(prog, width=100), **options)

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}; see {self.prog} --help")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="gpuops", description="GPU health and job analysis for Slurm clusters.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module, purpose) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if name in arguments[:1]:
            importlib.import_module(f"{__package__}.{module}").configure(command)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        status = int(options.run(options))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Failure, OSError) as failure:
        print(f"gpuops: {printable(str(failure))}", file=sys.stderr)
        return failure.status if isinstance(failure, Failure) else BadInput.status
    except ModuleNotFoundError as missing:
        print(f"gpuops: this command needs {missing.name}, which only login nodes have; run it there", file=sys.stderr)
        return BadInput.status
    except KeyboardInterrupt:
        return 130
    return status
