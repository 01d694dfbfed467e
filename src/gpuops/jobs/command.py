"""gpuops job."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from .. import slurm, terminal
from . import compare, report, verdict
from .sources import Sources


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB_ID")
    parser.add_argument("--compare", metavar="JOB_ID", help="also say what differs from this job")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--html", metavar="FILE", type=Path, help="also write one self-contained page, with plots")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    slurm.forget_callers_defaults()
    sources = Sources(options.job)
    result = report.build(sources)
    if options.compare:
        other = report.build(Sources(options.compare), with_nccl=False)
        result["comparison"] = compare.compare(result, other)
        result["missing"] += [f"Job {other['job']}: {line}" for line in other["missing"]]
        if unknown := result["comparison"]["not_compared"]:
            result["missing"].append(f"Not compared: {', '.join(unknown)}")
    if options.html:
        from . import page

        options.html.write_text(page.html(result, sources), encoding="utf-8")
    if options.json:
        print(json.dumps(result, indent=1))
        return 0
    terminal.lines([*result["why"], "", verdict.heading(result), *result["verdict"]])
    for title, lines in verdict.history(result).items():
        terminal.section(title, lines)
    if options.compare:
        terminal.section("Differences, largest first", terminal.table(compare.table(result)))
    terminal.section("GPUs", terminal.table(verdict.gpu_table(result)))
    terminal.section("Not known", result["missing"])
    return 0
