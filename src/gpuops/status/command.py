"""gpuops status."""

from __future__ import annotations

import argparse
import json
import time

from .. import period, terminal
from ..errors import BadInput
from . import judgement, sources, view


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--since", metavar="TIME", type=period.moment, default="24h", help=f"{period.FORMS} (default: 24h)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    if options.since > time.time():
        raise BadInput("--since must be in the past")
    status = judgement.build(sources.gather(options.since), options.since, time.time())
    if options.json:
        print(json.dumps(status, indent=1))
    else:
        terminal.lines(view.heading(status))
        for title, lines in view.sections(status).items():
            terminal.section(title, lines)
    return int(status["needs_a_person"])
