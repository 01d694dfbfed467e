"""gpuops nccl."""

from __future__ import annotations

import argparse
import gc
import json
import os
import re
from pathlib import Path

from .. import terminal
from ..errors import BadInput
from ..text import MAX_NAMED

UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    command = commands.add_parser("report", help="name the process or link that slows a job")
    command.add_argument("job", metavar="JOB_ID|DIR")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument("--html", metavar="FILE", type=Path, help="also write one self-contained page")
    command.add_argument("--since", metavar="TIME", type=_seconds, help="only the last 90s, 10m, 2h... of the dumps")
    command.set_defaults(run=_report)

    command = commands.add_parser("hang", help="name the rank that a stuck job waits for")
    command.add_argument("job", metavar="JOB_ID|DIR")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(run=_hang)

    command = commands.add_parser("doctor", help="run in a job: say whether profiling will work there")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(run=_doctor)

    commands.add_parser("prune", help="remove old dumps; a timer runs this").set_defaults(run=_prune)


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if not match or match[2] not in UNITS or not float(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is no duration such as 90s, 10m or 2h")
    return float(match[1]) * UNITS[match[2]]


def _is_job_id(name: str) -> bool:
    if re.fullmatch(r"[0-9]{1,10}([_+][0-9]{1,10})?", name) and not Path(name).is_dir():
        return True
    if not Path(name).exists():
        raise BadInput(f"{name} is neither a job id nor a directory")
    return False


def _hang(options: argparse.Namespace) -> int:
    from .hang import of_job, saved, verdict

    gc.disable()  # it would walk a large job's million operations again and again, for a third of the time
    answer = of_job.build(options.job) if _is_job_id(options.job) else saved.judge([Path(options.job)])
    if options.json:
        print(json.dumps(answer, indent=1))
        return 0
    terminal.lines(answer["verdict"])
    for blame in answer["culprits"][:1] or answer["suspects"][:1]:
        terminal.section(f"The Python stack of rank {blame['rank']}, innermost first", blame["stack"])
    terminal.section("Suspects, without proof", list(map(verdict.sentence, answer["suspects"][:MAX_NAMED])))
    terminal.section("Not known", answer["missing"])
    return 0


def _report(options: argparse.Namespace) -> int:
    from . import report, verdict

    choices = {"since_seconds": options.since, "with_plots": bool(options.html)}
    if _is_job_id(options.job):
        from . import of_job

        result = of_job.build(options.job, **choices)
    else:
        result = report.build([Path(options.job)], **choices)
    if options.html:
        from . import page

        options.html.write_text(page.html(result, options.job), encoding="utf-8")
        del result["plots"]
    if options.json:
        print(json.dumps(result, indent=1))
        return 0
    terminal.lines(result["verdict"])
    terminal.section("Late only because they waited", verdict.victims(result))
    for title, rows in verdict.tables(result).items():
        terminal.section(title, terminal.table(rows))
    terminal.section("Records", verdict.completeness(result))
    return 0


def _doctor(options: argparse.Namespace) -> int:
    from ..health.command import print_findings
    from . import doctor

    return print_findings(options, doctor.examine(os.environ))


def _prune(_: argparse.Namespace) -> int:
    from . import store

    settings = store.settings()
    if os.geteuid() or not settings:
        raise BadInput("pruning needs root, on a host where NCCL Inspector is set up")
    terminal.lines(store.prune(Path(settings["dump_root"]), settings["dump_days"], settings["dump_mb"] << 20))
    return 0
