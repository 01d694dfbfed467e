"""Brings a host's record up to date with what the host has just reported."""

from __future__ import annotations

import ipaddress
from typing import Any, cast

from ...module_utils._components._facts import Facts
from ...module_utils._components._records import FORMAT, Record
from ...module_utils._shared.errors import Failure
from ...module_utils._shared.placement import Placement
from ...module_utils._system._hardware import Cpu, Gpu, Port
from .._model import _settings
from .._software._survey import Survey

# Kernels and firmware move MemTotal by a little at each boot. The smallest margin allowed covers this.
MEMORY_DRIFT = 0.01


def refreshed(old: Record | None, survey: Survey, ssh_address: str) -> tuple[Record, list[str]]:
    """The new record, and what hardware the host has lost. A host that has lost any keeps its recorded hardware."""
    facts = survey.facts
    record: Record = {
        **(old or {}),
        "format": FORMAT,
        "hostname": facts["hostname"],
        "address": _address(survey, ssh_address, old),
        "slurm_version": survey.slurm.version,
        "tcpxo": bool(facts["tcpxo"]),
    }
    record.pop("like", None)
    record.pop("overrides", None)
    if overrides := _own_overrides(survey):
        record["overrides"] = overrides
    losses = _losses(old, facts) if old and not survey.settings.accept_hardware_loss else []
    if not losses:
        drifted = old and abs(facts["memory_mb"] - old["memory_mb"]) <= MEMORY_DRIFT * old["memory_mb"]
        known = {gpu["pci"]: gpu for gpu in record.get("gpus", [])}
        record["cpu"], record["slurm_can_detect"] = facts["cpu"], facts["nvidia"]["slurm_can_detect"]
        record["memory_mb"] = record["memory_mb"] if drifted else facts["memory_mb"]
        record["gpus"] = [_with_known_names(gpu, known.get(gpu["pci"], gpu)) for gpu in facts["gpus"]]
    record["ports"] = _ports([] if survey.settings.accept_hardware_loss else record.get("ports", []), facts)
    if facts["adapters"]:
        record["adapters"] = facts["adapters"]
    last = {} if survey.settings.accept_hardware_loss else old
    return with_placement(record, last or {}, facts["placement"]), losses


def with_placement(record: Record, old: Record, found: Placement | None) -> Record:
    """A port or a GPU that does not answer keeps its last place."""
    leaves = dict(old.get("leaves", {}))
    for rail, leaf in found["leaves"].items() if found else ():
        before = leaves.get(rail, leaf)
        was = before.get("was") if before["id"] == leaf["id"] else before["id"]
        leaves[rail] = {**leaf, "was": was} if was else leaf
    placed: Record = {**record, "leaves": leaves, "clique": (found and found["clique"]) or old.get("clique", "")}
    return cast(Record, {key: its for key, its in placed.items() if its or key not in ("leaves", "clique")})


def _own_overrides(survey: Survey) -> dict[str, Any]:
    """A later plan must know what a site's own play gave this host, even if the host is not part of that run."""
    given = {**survey.application.recalled, **survey.application.overrides} if survey.application else {}
    left_out = (*_settings.marked("cluster_wide"), *_settings.marked("one_run"))
    return {name: value for name, value in given.items() if name not in left_out}


def _ports(recorded: list[Port], facts: Facts) -> list[Port]:
    """A port that is down or slow just now must not become the standard against which the hooks judge it."""
    best = {port["name"]: port for port in sorted([*recorded, *facts["ports"]], key=lambda port: port["rate"])}
    return [best[name] for name in sorted(best)]


def _with_known_names(gpu: Gpu, recorded: Gpu) -> Gpu:
    return {**gpu, "model": gpu["model"] or recorded["model"], "uuid": gpu["uuid"] or recorded["uuid"]}


def cpu_count(cpu: Cpu) -> int:
    return cpu["sockets"] * cpu["cores_per_socket"] * cpu["threads_per_core"]


def _losses(old: Record, facts: Facts) -> list[str]:
    losses = []
    # By count, since a virtual machine may find its GPUs at other addresses after a move.
    if len(facts["gpus"]) < len(old["gpus"]):
        present = {gpu["pci"] for gpu in facts["gpus"]}
        losses += [
            f"GPU {index} ({gpu['pci']}) {facts['unusable_gpus'].get(gpu['pci'], 'is missing')}"
            for index, gpu in enumerate(old["gpus"])
            if gpu["pci"] not in present
        ]
    if cpu_count(facts["cpu"]) < cpu_count(old["cpu"]):
        losses.append(f"{cpu_count(facts['cpu'])} of {cpu_count(old['cpu'])} CPUs are left")
    if facts["memory_mb"] < (1 - MEMORY_DRIFT) * old["memory_mb"]:
        losses.append(f"{facts['memory_mb']} of {old['memory_mb']} MB of memory are left")
    return losses


def _address(survey: Survey, ssh_address: str, old: Record | None) -> str:
    settings, facts = survey.settings, survey.facts
    if settings.address:
        return str(settings.address)
    own = facts["addresses"]
    if settings.network:
        network = ipaddress.IPv4Network(settings.network, strict=False)
        own = [address for address in own if ipaddress.IPv4Address(address) in network]
    # The SSH address is not the host's own where a cloud translates it.
    for candidate in (ssh_address, old and old["address"], facts["default_address"], own[0] if len(own) == 1 else None):
        if candidate in own:
            return str(candidate)
    found = ", ".join(facts["addresses"]) or "none"
    raise Failure(f"cannot tell which IPv4 address the cluster should use (it has {found}); set gpuops_address")
