"""Fills in the blanks that the image playbook left, and starts the node's services."""

from __future__ import annotations

import json
import os
import re
import shutil
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import files, paths, pci, programs, slurm, text
from ..errors import Failure
from ..health.check import Check
from ..settings import Settings
from ..shared import hosts_file, placement

CONTROLLER = paths.CONFIGURATION / "controller"
KEY = Path("/etc/munge/munge.key")
LEFT_BY_THE_IMAGE = Path("/usr/local/share/gpuops/boot")
SLURMD = "slurmd.service"
DEFAULT_PORT = 6817
SECONDS = 120


def main(_: list[str]) -> int:
    try:
        print(join())
    except (Failure, OSError) as failure:
        print(f"cannot join the cluster: {failure}", file=sys.stderr)
        return 1
    return 0


def join() -> str:
    units = sorted(path.name for path in (LEFT_BY_THE_IMAGE / "units").glob("*"))
    if SLURMD not in units:
        raise Failure("this image was not built on a host in slurm_compute")
    controller = os.environ["SLURM_CONF_SERVER"] = controller_in(text.read(str(CONTROLLER), 1))
    _start_munge()
    addresses = _node_addresses()
    name = own_name(addresses, programs.run("hostname", "--all-ip-addresses", seconds=SECONDS).split())
    promised = slurm.node(name)
    hooks: dict[str, Any] = {
        "gpus": _gpus(name, promised),
        "promised_gpus": promised.gpus,
        "private_jobs": slurm.hides_jobs(),
    }

    # slurmd, NCCL and the reports all know a node by its host name.
    socket.sethostname(name)
    heads = slurm.controllers()
    hosts = {**{host: address for host, address in heads.items() if host != address}, **addresses}
    if len(heads) > 1:
        controller = ",".join(f"{address}:{controller.rpartition(':')[2]}" for address in heads.values())
    hooks["clique"] = _report_placement(name)
    hosts_file.write("".join(f"{address} {host}\n" for host, address in hosts.items()), [name])
    count = max(promised.gpus, len(hooks["gpus"] or ()))
    _fill_in({"NAME": name, "ADDRESS": addresses[name], "CONTROLLER": controller, "GPUS": str(count)}, hooks)
    programs.run("systemctl", "daemon-reload", seconds=SECONDS)
    # slurmd is last, so that this is tried again only while no job can be here.
    for unit in (unit for unit in units if unit != SLURMD):
        if (result := programs.attempt("systemctl", "start", "--no-block", unit, seconds=SECONDS)).status:
            print(f"going on without {unit}: {result.complaint}", file=sys.stderr)
    programs.run("systemctl", "start", "--no-block", SLURMD, seconds=SECONDS)
    return f"joined the cluster of {controller} as {name}"


def controller_in(content: str) -> str:
    words = re.sub("#.*", "", content).replace(",", " ").split()
    found = [re.fullmatch(r"([A-Za-z0-9][\w.-]*)(?::(\d{1,5}))?", word, re.ASCII) for word in words]
    if len(found) not in (1, 2) or None in found:
        raise Failure(f"{CONTROLLER} must hold one address for each head, such as 10.0.0.1 or head:{DEFAULT_PORT}")
    return ",".join(f"{its[1]}:{its[2] or DEFAULT_PORT}" for its in found if its)


def _report_placement(name: str) -> str | None:
    """The next run of site puts it into the node's record. Returns the node's NVLink domain."""
    bus = pci.read()
    has_switches = bool(bus.nvswitches) or any(map(placement.manages_nvswitches, pci.DEVICES.glob("*")))
    place = placement.discover(bus.gpus, has_own_nvswitches=has_switches)
    extra = re.search(r"(?m)^ +Extra=(.*)", programs.run("scontrol", "--all", "show", "node", name, seconds=SECONDS))
    if extra and placement.REPORT_KEY not in extra[1]:
        print("this node's switches are not reported, since the site uses its field Extra", file=sys.stderr)
    elif place["leaves"] or place["clique"]:
        slurm.update_node(name, f"Extra={placement.as_report(place)}")
    return place["clique"]


def _start_munge() -> None:
    if not KEY.exists():
        raise Failure(f"{KEY} is missing; copy the head's")
    shutil.chown(KEY, "munge", "munge")
    KEY.chmod(0o600)
    # A wrong key may have been replaced since the last try.
    note, changed_at = paths.RUNTIME / "munge-key.json", {"time": KEY.stat().st_mtime_ns}
    programs.run(
        "systemctl", "start" if files.load_or_empty(note) == changed_at else "restart", "munge.service", seconds=SECONDS
    )
    files.save(note, changed_at)


def _node_addresses() -> dict[str, str]:
    try:
        return slurm.addresses()
    except Failure as failure:
        raise Failure(
            f"the controller does not answer this node; check its address and the key: {failure}"
        ) from failure


def own_name(addresses: Mapping[str, str], own: list[str]) -> str:
    names = [name for name, address in addresses.items() if address in own]
    if len(names) != 1:
        raise Failure(
            f"Slurm has {text.some(names) or 'no node'} at {', '.join(own)}; "
            "list this node once in slurm_booted, with its address and in a partition, and run site"
        )
    return names[0]


def _gpus(name: str, promised: slurm.Node) -> list[dict[str, Any]] | None:
    """With a GPU missing or sick there is no record, and the hooks compare the node with Slurm's count."""
    check = Check(Settings(node_name=name))
    readings = check.answers.values
    # After a boot with too few GPUs, Slurm may show that number until the node registers again.
    if len(check.expected) > promised.gpus and "INVALID_REG" not in promised.states:
        raise Failure(
            f"it has {len(check.expected)} GPUs, and Slurm would confine {promised.gpus}; correct gpuops_like"
        )
    if len(readings) < max(promised.gpus, len(check.expected)):
        return None
    return [{"pci": pci, **{key: readings[pci][key] for key in ("minor", "uuid")}} for pci in check.expected]


def _fill_in(blanks: Mapping[str, str], hooks: Mapping[str, Any]) -> None:
    root = LEFT_BY_THE_IMAGE / "files"
    for source in (path for path in sorted(root.rglob("*")) if path.is_file()):
        target = Path("/", source.relative_to(root))
        content = re.sub(r"@GPUOPS_([A-Z]+)@", lambda blank: blanks.get(blank[1], blank[0]), source.read_text())
        if target == paths.CONFIGURATION / "hooks.json":
            content = json.dumps({**json.loads(content), **hooks}, indent=1) + "\n"
        target.parent.mkdir(parents=True, exist_ok=True)
        files.replace(target, content)
