"""The node lines of slurm.conf and gres.conf."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ....module_utils._components._records import Record
from ....module_utils._shared import hostlist
from ....module_utils._shared.errors import Failure
from ....module_utils._system._hardware import Cpu, Gpu
from ..._model._settings import Settings
from ..._model._slurm_values import Values
from .._nodes import cpu_count

VARIABLE = "gpuops_slurm_node"
IDENTITY = {"NodeName": "gpuops_node_name", "NodeAddr": "gpuops_address", "NodeHostname": "hostnamectl"}


@dataclass(frozen=True)
class Hardware:
    """What Slurm is told of a node, but for its name and address."""

    values: Values
    gres_lines: tuple[str, ...] = ()

    @functools.cached_property
    def threads(self) -> int:
        return self.values.number("ThreadsPerCore", 1)

    @functools.cached_property
    def cpus(self) -> int:
        """What jobs can have."""
        return self.values.number("CPUs") - self.values.number("CoreSpecCount") * self.threads - self._reserved_cpus()

    def _reserved_cpus(self) -> int:
        reserved = self.values.get("CpuSpecList")
        return len(hostlist.expand(f"[{reserved}]")) if reserved else 0

    @functools.cached_property
    def memory_mb(self) -> int:
        return self.values.number("RealMemory", 1) - self.values.number("MemSpecLimit")

    @functools.cached_property
    def gpus(self) -> int:
        counts = (re.fullmatch(r"gpu(?::.*)?:(\d+)", item) for item in self.values.items_of("Gres"))
        return sum(int(count[1]) for count in counts if count)

    @functools.cached_property
    def line(self) -> str:
        return " ".join(self.values.pairs())


class Node(NamedTuple):
    name: str
    line: str
    hardware: Hardware


@functools.cache
def gpu_type(model: str | None) -> str | None:
    """h100 for "NVIDIA H100 80GB HBM3". Always part of the name that Slurm's own detection would give."""
    match = re.search(r"(?<![a-z0-9])((?:rtx_(?:pro_)?)?[a-z]*\d+[a-z]*)", (model or "").lower().replace(" ", "_"))
    return match[1] if match else None


def identity(name: str, record: Record) -> str:
    hostname = f" NodeHostname={record['hostname']}" if record["hostname"] != name else ""
    return f"NodeName={name}{hostname} NodeAddr={record['address']}"


class Definitions:
    """Nodes that are alike are worked out once."""

    def __init__(self, *, may_overclaim: bool) -> None:
        self._may_overclaim = may_overclaim
        self._known: dict[str, Hardware] = {}

    def node(self, name: str, record: Record, settings: Settings, features: list[str]) -> Node:
        # All that _hardware reads, so nothing else can tell two nodes apart.
        gpus = [(gpu["model"], gpu["minor"], gpu["cores"]) for gpu in record["gpus"]]
        fitted = gpus, record["cpu"], record["memory_mb"], record.get("slurm_can_detect")
        asked = settings.slurm_node, settings.gpu_type, settings.memory_margin_percent
        if (key := repr((fitted, asked, features))) not in self._known:
            self._known[key] = _hardware(record, settings, features, self._may_overclaim)
        return Node(name, f"{identity(name, record)} {self._known[key].line}", self._known[key])


def _hardware(record: Record, settings: Settings, features: list[str], may_overclaim: bool) -> Hardware:
    overrides = Values(settings.slurm_node, VARIABLE)
    for key, instead in IDENTITY.items():
        if key in overrides:
            raise Failure(f"{VARIABLE} cannot set {key}, which /etc/hosts must agree with; use {instead}")
    cpu, gpus = record["cpu"], record["gpus"]
    types = _gpu_types(gpus, settings, overrides)
    values = Values()
    sockets = overrides.number("Sockets", cpu["sockets"])
    if "SocketsPerBoard" in overrides:
        sockets = overrides.number("SocketsPerBoard") * overrides.number("Boards", 1)
    topology: Cpu = {
        "sockets": sockets,
        "cores_per_socket": overrides.number("CoresPerSocket", cpu["cores_per_socket"]),
        "threads_per_core": overrides.number("ThreadsPerCore", cpu["threads_per_core"]),
    }
    values.update(
        {
            "CPUs": cpu_count(topology),
            "Sockets": None if "SocketsPerBoard" in overrides else sockets,
            "CoresPerSocket": topology["cores_per_socket"],
            "ThreadsPerCore": topology["threads_per_core"],
            "RealMemory": record["memory_mb"] * (100 - settings.memory_margin_percent) // 100,
            "Gres": [":".join(filter(None, ("gpu", kind, str(count)))) for kind, count in Counter(types).items()],
        }
    )
    values.update(settings.slurm_node, VARIABLE)
    values.unite("Feature" if "Feature" in values else "Features", features)
    lines = tuple(_gres_line(gpu, kind, cpu, topology) for gpu, kind in zip(gpus, types))
    node = Hardware(values, ("AutoDetect=nvml",) if _detectable(record, types, topology) else lines)
    _check_claims(node, record, may_overclaim)
    return node


def _detectable(record: Record, types: list[str | None], claimed: Cpu) -> bool:
    """Detection adds NVLinks, and numbers GPUs as we do. Slurm drains a node if it finds other cores or types."""
    width = claimed["cores_per_socket"]
    whole_sockets = all(
        not g["cores"] or g["cores"][0] % width == (g["cores"][1] + 1) % width == 0 for g in record["gpus"]
    )
    own_types = types == [gpu_type(gpu["model"]) for gpu in record["gpus"]]
    return bool(record.get("slurm_can_detect") and types and claimed == record["cpu"] and whole_sockets and own_types)


def _gpu_types(gpus: list[Gpu], settings: Settings, overrides: Values) -> list[str | None]:
    """gres.conf must use the same types as the node line, also where the site wrote that."""
    named = [re.fullmatch(r"gpu(?::(.*))?:(\d{1,4})", item) for item in overrides.items_of("Gres")]
    types = [match[1] for match in named if match for _ in range(int(match[2]))]
    types = types or [settings.gpu_type or gpu_type(gpu["model"]) for gpu in gpus]
    # Slurm refuses a mixture of typed and untyped GPUs.
    return [None] * len(types) if None in types else types


def _check_claims(node: Hardware, record: Record, may_overclaim: bool) -> None:
    if node.cpus < 1 or node.memory_mb < 1:
        raise Failure(f"{VARIABLE} leaves no CPU or no memory for jobs")
    if node.gpus != len(record["gpus"]):
        raise Failure(
            f"Gres in {VARIABLE} names {node.gpus} GPUs, but the node has {len(record['gpus'])}; "
            "name them all, because Slurm confines only the GPUs that it knows"
        )
    for what, claimed, fitted in (
        ("CPUs", node.values.number("CPUs"), cpu_count(record["cpu"])),
        ("MB of memory", node.values.number("RealMemory"), record["memory_mb"]),
    ):
        if claimed > fitted and not may_overclaim:
            raise Failure(f"{VARIABLE} claims {claimed} {what}, but the node has {fitted}; Slurm would drain it")


def _gres_line(gpu: Gpu, kind: str | None, fitted: Cpu, claimed: Cpu) -> str:
    words = ["Name=gpu", *([f"Type={kind}"] if kind else []), f"File=/dev/nvidia{gpu['minor']}", "Flags=nvidia_gpu_env"]
    width = claimed["cores_per_socket"]
    # Core numbers mean nothing once the site has claimed other cores than are fitted.
    if gpu["cores"] and claimed["sockets"] * width == fitted["sockets"] * fitted["cores_per_socket"]:
        # Slurm wants whole sockets, even where a GPU is nearest to a part of one.
        first, last = (min(core // width, claimed["sockets"] - 1) for core in gpu["cores"])
        words.append(f"Cores={first * width}-{(last + 1) * width - 1}")
    return " ".join(words)


def gres_lines(nodes: Iterable[Node]) -> list[str]:
    """Slurm numbers GPUs in the order of these lines. They are in PCI order, so its index is nvidia-smi's."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for node in nodes:
        alike.setdefault(node.hardware.gres_lines, []).append(node.name)
    by_names = {hostlist.summary(names): lines for lines, names in alike.items()}
    return [f"NodeName={names} {line}" for names, lines in by_names.items() for line in lines]
