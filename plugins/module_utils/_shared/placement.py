"""Asks a node's own ports which switches they are cabled to, and its GPUs which NVLink domain they are in."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypedDict

from .storage import value
from .subprocesses import NOT_FOUND, SYSTEM_PATH, Completed, execute

SECONDS = 20
INFINIBAND, LLDP = "infiniband", "lldp"
REPORT_KEY = "gpuops_placement"
Ask = Callable[..., Completed]


class _Switch(TypedDict):
    id: str  # its GUID, or its chassis id
    name: str  # what it calls itself, which may be the same for all


class Leaf(_Switch, total=False):
    was: str  # in a record: the id of the switch that this port had before


class Placement(TypedDict):
    leaves: dict[
        str, Leaf
    ]  # by rail: a port such as mlx5_0:1, or else an interface. One that got no answer is left out
    clique: str | None
    lacks: str | None  # the way of asking whose program is not installed


def _ask(*command: str) -> Completed:
    return execute(command, env={"PATH": SYSTEM_PATH, "LC_ALL": "C"}, seconds=SECONDS)


def discover(gpus: Iterable[str], *, has_own_nvswitches: bool, root: Path = Path("/"), ask: Ask = _ask) -> Placement:
    """`gpus` are PCI addresses."""
    gpus = list(gpus)
    layers = {port: value(port / "link_layer") for port in sorted(root.glob("sys/class/infiniband/*/ports/*"))}
    cabled = [
        port
        for port in layers
        if "LinkUp" in value(port / "phys_state") and not manages_nvswitches(port.parents[1] / "device")
    ]
    infiniband = [port for port in cabled if layers[port] == "InfiniBand"]
    ports = _nearest(infiniband or cabled, [root / "sys/bus/pci/devices" / address for address in gpus])
    leaves = _by_infiniband(ports, ask) if infiniband else _by_lldp(_interfaces(ports), root, ask)
    return Placement(
        leaves=leaves or {},
        clique=_clique(ask) if gpus and not has_own_nvswitches else None,
        lacks=None if leaves is not None else INFINIBAND if infiniband else LLDP,
    )


def manages_nvswitches(device: Path) -> bool:
    return "SW_MNG" in value(device / "vpd")


def _rail(port: Path) -> str:
    return f"{port.parts[-3]}:{port.name}"


def _nearest(ports: list[Path], gpus: list[Path]) -> list[Path]:
    """The compute fabric's adapters share a PCIe switch with a GPU, and those for storage mostly do not."""

    def root_port(device: Path) -> str:
        found = re.search(r"/pci[0-9a-f:]+/[^/]+(?=/)", str(device.resolve()))
        return found[0] if found else ""

    with_gpus = set(map(root_port, gpus)) - {""}
    return [port for port in ports if root_port(port.parents[1] / "device") in with_gpus] or ports


def _by_infiniband(ports: list[Path], ask: Ask) -> dict[str, Leaf] | None:
    """By a directed route of one hop, which needs no subnet manager."""

    def neighbour(port: Path) -> list[Completed]:
        query = ("smpquery", "-C", port.parts[-3], "-P", port.name, "-D")
        info = ask(*query, "nodeinfo", f"0,{port.name}")
        return [info] if info.returncode else [info, ask(*query, "nodedesc", f"0,{port.name}")]

    with ThreadPoolExecutor(len(ports)) as pool:
        answers = dict(zip(ports, pool.map(neighbour, ports)))
    if all(own[0].returncode == NOT_FOUND for own in answers.values()):
        return None
    leaves = {}
    for port, own in answers.items():
        fields = dict(re.findall(r"(?m)^([\w ]+):\.*(.*)", "".join(answer.stdout for answer in own)))
        if fields.get("NodeType") == "Switch" and "Guid" in fields:
            leaves[_rail(port)] = Leaf(id=fields["Guid"], name=fields.get("Node Description", "").strip())
    return leaves


def _interfaces(ports: list[Path]) -> dict[str, str]:
    """The rail of each RoCE interface."""
    return {interface.name: _rail(port) for port in ports for interface in port.parents[1].glob("device/net/*")}


def _by_lldp(rails: Mapping[str, str], root: Path, ask: Ask) -> dict[str, Leaf] | None:
    answer = ask("lldpctl", "-f", "json0")
    if answer.returncode:
        return None if answer.returncode == NOT_FOUND else {}
    heard: dict[str, dict[str, Leaf]] = {}
    for interface in json.loads(answer.stdout)["lldp"][0].get("interface", ()):
        for chassis in interface.get("chassis", ()):
            leaf = Leaf(id=chassis["id"][0]["value"], name=chassis.get("name", [{}])[0].get("value", ""))
            heard.setdefault(interface["name"], {})[leaf["id"]] = leaf
    if not rails:  # the slower ones are for management
        speeds = {name: value(root / "sys/class/net" / name / "speed").zfill(9) for name in heard}
        rails = {name: name for name in heard if speeds[name] == max(speeds.values())}
    # Several neighbours mean a switch that only passes LLDP on.
    return {rails[name]: own.popitem()[1] for name, own in heard.items() if name in rails and len(own) == 1}


def _clique(ask: Ask) -> str | None:
    """The cluster UUID and the clique id, if all GPUs agree."""
    answer = ask("nvidia-smi", "--query-gpu=fabric.clusterUuid,fabric.cliqueId", "--format=csv,noheader")
    lines = set(answer.stdout.lower().splitlines())
    found = re.fullmatch(r"([0-9a-f-]{36}), *(\d+)", lines.pop()) if len(lines) == 1 and not answer.returncode else None
    return f"{found[1]}.{found[2]}" if found and found[1].strip("0-") else None


def as_report(placement: Placement) -> str:
    """For the field Extra of a Slurm node, which is how a node that Ansible never contacts tells the head."""
    return json.dumps({REPORT_KEY: base64.b64encode(json.dumps(placement).encode()).decode()}, separators=(",", ":"))


def from_report(text: str) -> Placement | None:
    try:
        given = json.loads(base64.b64decode(json.loads(text)[REPORT_KEY]))
        leaves = {rail: Leaf(id=str(its["id"]), name=str(its["name"])) for rail, its in given["leaves"].items()}
        return Placement(leaves=leaves, clique=given["clique"] and str(given["clique"]), lacks=None)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
