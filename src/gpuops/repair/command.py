"""gpuops repair."""

from __future__ import annotations

import argparse
import json
import os
import time
from collections.abc import Iterator

from .. import files, slurm
from ..errors import BadInput
from ..incidents import model
from ..incidents.model import Incident
from ..shared import hostlist
from ..text import plural, printable
from . import head


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_show, node=None, days=None)
    commands = parser.add_subparsers(metavar="[COMMAND]")

    command = commands.add_parser("history", help="list incidents, with their jobs, steps and times")
    command.add_argument("node", nargs="?", help="by default all nodes")
    command.add_argument("--days", type=_days, default=30, help="how far back (default: 30)")
    command.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")

    command = commands.add_parser("continue", help="let repairs start again, after many nodes failed together")
    command.set_defaults(run=_continue)


def _days(text: str) -> int:
    if not text.isascii() or not text.isdecimal() or not 1 <= int(text) <= 36500:
        raise argparse.ArgumentTypeError("give a number from 1 to 36500")
    return int(text)


def _continue(_: argparse.Namespace) -> int:
    if os.geteuid():
        raise BadInput("only root can let repairs go on")
    print("Repairs go on within a minute." if head.ask("continue")["was_halted"] else "Repairs were not halted.")
    return 0


def _show(options: argparse.Namespace) -> int:
    """Without `days`, only the open incidents."""
    slurm.forget_callers_defaults()
    since = time.time() - options.days * files.DAY if options.days else time.time() + files.DAY
    answer = head.ask("history", node=options.node, since=since)
    found = [(node, its) for node, own in answer["nodes"].items() for its in own if its["outcome"] != model.MERGED]
    found.sort(key=lambda pair: pair[1]["started"])
    if options.node and not found and options.node not in slurm.addresses():
        raise BadInput(f"Slurm has no node {options.node}")
    if options.json:
        incidents = [{"node": node, **incident} for node, incident in found]
        print(json.dumps({"halted": answer["halted"], "damaged": answer["damaged"], "incidents": incidents}, indent=1))
    else:
        if answer["halted"]:
            nodes = hostlist.summary(answer["failed_lately"])
            print(f"No new repair starts, because {answer['halted']}: {nodes}. Run gpuops repair continue to go on.")
        for line in (*answer["damaged"], *(line for node, incident in found for line in _lines(node, incident))):
            print(printable(line))
        if not found:
            print(f"No incident in the last {plural(options.days, 'day')}." if options.days else "No incident is open.")
    return int(bool(answer["damaged"] or (answer["halted"] and not options.days)))


def _lines(node: str, incident: Incident) -> Iterator[str]:
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(incident["started"]))
    yield f"{node}, {started}: {incident['outcome'] or 'open'}"
    events = [
        (fault["time"], fault["message"] + f" (serial {fault['serial']})" * bool(fault["serial"]))
        for fault in incident["faults"]
    ]
    events += [(incident["drained"], "drained")] if incident["drained"] else []
    for hit in incident["jobs"]:
        events.append((hit["told"] or incident["started"], f"job {hit['id']} was hit"))
        events += [(hit["moved"], f"job {hit['id']} was requeued")] if hit["moved"] else []
    for step in incident["steps"]:
        result = {True: "done", False: "failed", None: "could not tell"}[step["ok"]]
        how = f"{result} after {step['ended'] - step['started']:.1f} s" if step["ended"] else "not finished"
        events.append((step["started"], f"{step['name']}: {how}" + f" ({step['detail']})" * bool(step["detail"])))
    for moment, text in sorted(events, key=lambda event: event[0]):
        yield f"{moment - incident['started']:+10.1f} s  {text}"
    if incident["next"]:
        yield f"  {incident['next']}"
