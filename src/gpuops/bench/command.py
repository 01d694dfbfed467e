"""gpuops bench."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from .. import terminal
from ..errors import BadInput


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    plan = commands.add_parser("plan", help="check a config.yaml, and show its placement and commands")
    submit = commands.add_parser("submit", help="check it against the cluster too, and submit it")
    for command, run in ((plan, _plan), (submit, _submit)):
        command.add_argument("config", metavar="CONFIG", help="a file, or a directory of them")
        command.add_argument("--json", action="store_true", help="print JSON")
        command.add_argument("--log-dir", metavar="DIR", help="instead of environment.log_dir")
        command.add_argument(
            "--nccl-inspector", dest="inspector", action="store_true", help="profile the workers' NCCL"
        )
        command.set_defaults(run=run)
    submit.add_argument("--wait", action="store_true", help="follow the jobs; exit 1 unless all complete")

    command = commands.add_parser("report", help="compare the runs in or below these directories")
    command.add_argument("directories", metavar="DIR", type=Path, nargs="*")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument("--csv", metavar="FILE", type=Path, nargs="?", const=Path("-"), help="write or print CSV")
    command.add_argument("--html", metavar="FILE", type=Path, help="also write one self-contained page")
    command.set_defaults(run=_report)

    command = commands.add_parser("run", help="what a submitted job runs")
    command.add_argument("--plan", metavar="FILE", type=Path, required=True)
    command.set_defaults(run=_run)


def _plan(options: argparse.Namespace) -> int:
    from . import planning

    return planning.plan(options)


def _submit(options: argparse.Namespace) -> int:
    from . import planning

    return planning.submit(options)


def _run(options: argparse.Namespace) -> int:
    from .job import Job

    return Job(options.plan).run()


def _report(options: argparse.Namespace) -> int:
    from . import report, runs

    if options.csv and options.csv.is_dir():  # as in "--csv DIR"
        options.directories, options.csv = [options.csv, *options.directories], Path("-")
    prints_csv = options.csv == Path("-")
    if not options.directories or (prints_csv and options.json):
        raise BadInput("name one or more log directories, and print either JSON or CSV; see gpuops bench report --help")
    result = report.build([runs.read(directory) for directory in runs.find(options.directories)])
    found = result["runs"]
    if options.html:
        options.html.write_text(report.html(found), encoding="utf-8")
    if prints_csv:
        sys.stdout.buffer.write(report.as_csv(found).encode(errors="replace"))
        return 0
    if options.csv:
        # With the mark by which Excel knows UTF-8.
        options.csv.write_bytes(report.as_csv(found).encode("utf-8-sig", errors="replace"))
    if options.json:
        print(json.dumps(result, indent=1))
        return 0
    for number, (title, group) in enumerate(report.workloads(found).items()):
        terminal.lines([*[""] * bool(number), title, *(f"  {line}" for line in terminal.table(report.table(group)))])
    for title, lines in report.notes(found).items():
        terminal.section(title, lines)
    return 0
