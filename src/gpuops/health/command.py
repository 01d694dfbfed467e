"""gpuops health."""

from __future__ import annotations

import argparse
import json
import os
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .. import files, paths, text
from ..errors import BadInput, Failure
from ..findings import FAIL, INFO, UNKNOWN, Finding, ranked, verdict
from ..settings import Settings

if TYPE_CHECKING:
    from .check import Check
    from .memory import Memory


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_check)
    commands = parser.add_subparsers(metavar="[COMMAND]")

    command = commands.add_parser("explain", help="judge a saved kernel log, or output of dcgmi or nvidia-smi")
    command.add_argument("file", help="may be gzipped; - is standard input")
    command.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    command.set_defaults(run=_explain)

    command = commands.add_parser("bundle", help="gather what a provider's support asks for")
    command.add_argument("--output", "-o", metavar="FILE", help="by default a new .tar.gz in this directory")
    command.set_defaults(run=_bundle)

    command = commands.add_parser("reset", help="reset idle GPUs, and forget their Xids")
    command.add_argument("gpus", metavar="GPU", nargs="+", help="index, as in nvidia-smi; all includes the NVSwitches")
    command.set_defaults(run=_reset)


def _examine(check: Check, remembered: Memory) -> tuple[list[Finding], dict[str, Any]]:
    from . import ecc, host

    findings = [finding for part in check.parts(time.time() - files.DAY).values() for finding in part(remembered)]
    findings += [*check.survivors(remembered), *ecc.left_off()]
    findings += host.wrong_clock(check.settings) if check.settings.node_name else ()
    findings += [Finding(FAIL, f"{hold}; resume the node by hand once that is put right") for hold in remembered.holds]
    # Site scripts may change things, and need root, so they are not run again here.
    scripts = files.load_or_empty(paths.RUNTIME / "periodic.json").get("failed_scripts", ())
    findings += [Finding(FAIL, f"{failure} (at the last periodic check)") for failure in scripts]
    if not check.expected:
        findings.append(Finding(INFO, "this machine has no NVIDIA GPU"))
    gpus = [
        {"index": check.gpu(address).number, "pci": address, **reading}
        for address, reading in check.answers.values.items()
    ]
    return findings, {"driver": check.answers.driver, "gpus": gpus}


def _check(options: argparse.Namespace) -> int:
    from . import memory
    from .check import Check

    findings, readings = _examine(check := Check(Settings.load()), memory.snapshot())
    if check.expected and not options.json:
        print(f"{text.plural(len(readings['gpus']), 'GPU')} answered, with driver {readings['driver'] or 'none'}")
    return print_findings(options, findings, **readings)


def _bundle(options: argparse.Namespace) -> int:
    from pathlib import Path

    from . import bundle, memory
    from .check import Check

    path = Path(options.output or f"gpuops-{os.uname().nodename}-{time.strftime('%Y%m%d-%H%M%S')}.tar.gz")
    findings, readings = _examine(check := Check(Settings.load()), remembered := memory.snapshot())
    xids = [{**event._asdict(), "count": count} for event, count in remembered.events(since=0)]
    bundle.write(path, check, _as_json(findings, readings), xids)
    print(
        f"Wrote {path}."
        + (" Only root can read the kernel's log and the machine's serial number." * bool(os.geteuid()))
    )
    return 0


def _as_json(findings: Iterable[Finding], more: Mapping[str, Any]) -> dict[str, Any]:
    found = ranked(findings)
    return {"verdict": verdict(found), "findings": [finding.as_json() for finding in found], **more}


def _explain(options: argparse.Namespace) -> int:
    from . import explain

    return print_findings(options, explain.explain(text.read(options.file, explain.MAX_MB, is_log=True), options.file))


def _reset(options: argparse.Namespace) -> int:
    from .. import state
    from . import memory, reset
    from .check import Check

    if os.geteuid():
        raise BadInput("only root can reset a GPU")
    check = Check(Settings.load())
    by_number = {str(number): address for number, address in enumerate(check.expected)}
    if not check.expected or not set(options.gpus) <= {"all", *by_number}:
        raise BadInput(f"this node has {text.plural(len(check.expected), 'GPU')}, numbered from 0")
    if running := state.job_ids():
        raise BadInput(f"job {running[0]} is running, and a reset stops services for all GPUs; drain the node and wait")
    addresses = [address for number, address in by_number.items() if {number, "all"} & set(options.gpus)]
    if unchanged := reset.reset(check.settings, addresses, whole_node=addresses == list(check.bus.gpus)):
        names = ", ".join(str(check.gpu(address)) for address in unchanged)
        raise Failure(
            f"nvidia-smi claims success, but {names} shows no sign of a reset. Its Xids stand; reboot the node"
        )
    print(f"Reset {', '.join(str(check.gpu(address)) for address in addresses)}.")
    if any(event.on_switch and event.severity == FAIL for event, _ in memory.snapshot().events(since=0)):
        print("An NVSwitch's fault still stands. Run gpuops health reset all, or reboot.")
    return 0


def print_findings(options: argparse.Namespace, found: Iterable[Finding], **more: Any) -> int:
    findings = ranked(found)
    result = verdict(findings)
    if options.json:
        print(json.dumps(_as_json(findings, more), indent=1))
    else:
        for finding in findings:
            print(f"{finding.severity:<8}{text.printable(finding.message)}")
        print(f"Verdict: {result}")
    return int(result in (FAIL, UNKNOWN))
