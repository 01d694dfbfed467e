"""Partitions and features, which follow inventory groups."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ....module_utils._shared import hostlist
from ....module_utils._shared.errors import Failure
from ..._checks._rules import NAME
from ..._model import _settings
from ..._model._inventory import COMPUTE, Inventory
from ..._model._slurm_values import Values
from ._slurm_nodes import Hardware, Node

MEMORY_DEFAULTS = ("DefMemPerCPU", "DefMemPerGPU", "DefMemPerNode")
# Slurm would bill only CPUs, so that a job with eight GPUs and one CPU would hardly use its share.
BILLING = "CPU=1,GRES/gpu=100"


def features(inventory: Inventory) -> dict[str, list[str]]:
    """By host."""
    found: dict[str, list[str]] = {}
    for feature, groups in inventory.shared.slurm_features.items():
        for host in _members(inventory, feature, groups, "gpuops_slurm_features"):
            found.setdefault(host, []).append(feature)
    return found


def _members(inventory: Inventory, name: str, groups: Any, variable: str) -> set[str]:
    if not NAME.fullmatch(name) or name.lower() == "default":
        raise Failure(f"{variable} cannot have the name {name!r:.80}; use letters, digits, '_', '.' and '-'")
    where = f"{variable}.{name}"
    return inventory.members(_settings.convert(groups, {"type": "list"}, f"the groups of {where}"), where)


def lines(inventory: Inventory, nodes: Mapping[str, Node], slurm_conf: Values) -> list[str]:
    """`nodes` are the compute nodes that have a record, by inventory name."""
    definitions = inventory.shared.slurm_partitions
    if not definitions:
        raise Failure("gpuops_slurm_partitions is empty, and Slurm needs a partition; leave it unset to get one")
    partitions = [_partition(inventory, name, given or {}, nodes, slurm_conf) for name, given in definitions.items()]
    defaults = [values.get("PartitionName") for values in partitions if (values.get("Default") or "").lower() == "yes"]
    if len(defaults) > 1:
        raise Failure(f"gpuops_slurm_partitions makes {' and '.join(map(str, defaults))} the default; keep one")
    if not any("Default" in values for values in partitions):
        partitions[0].update({"Default": True})
    return [" ".join(values.pairs()) for values in partitions]


def _partition(inventory: Inventory, name: str, given: Any, nodes: Mapping[str, Node], slurm_conf: Values) -> Values:
    where = f"gpuops_slurm_partitions.{name}"
    overrides = dict(_settings.convert(given, {"type": "dict"}, where))
    has_groups = "groups" in overrides
    hosts = _members(inventory, name, overrides.pop("groups", [COMPUTE]), "gpuops_slurm_partitions")
    site = Values(overrides, where)
    if "PartitionName" in site or (has_groups and "Nodes" in site):
        raise Failure(f"{where} takes its name from its key, and its nodes from either groups or Nodes")
    members = [node for host, node in nodes.items() if host in hosts]
    if (site.get("Nodes") or "ALL").upper() == "ALL":
        # Slurm's own ALL would take in login nodes that run slurmd.
        overrides = {key: value for key, value in overrides.items() if key.lower() != "nodes"}
    else:
        named = set(hostlist.expand(str(site.get("Nodes"))))
        members = [node for node in members if node.name in named]
    values = Values({"PartitionName": name, "Nodes": hostlist.summary(node.name for node in members)})
    values.update(_shares([node.hardware for node in members], site, slurm_conf))
    if "gres/gpu" in slurm_conf.items_of("AccountingStorageTRES") and any(node.hardware.gpus for node in members):
        values.update({"TRESBillingWeights": BILLING})
    values.update(overrides, where)
    return values


def _shares(nodes: list[Hardware], partition: Values, slurm_conf: Values) -> dict[str, int | None]:
    """What a job gets that names no CPUs or memory. The smallest node sets it, so that a full job fits on all."""
    shares: dict[str, int | None] = {}
    per_gpu = [node.cpus // node.gpus // node.threads * node.threads for node in nodes if node.gpus]
    if per_gpu and "DefCpuPerGPU" not in slurm_conf:
        shares["DefCpuPerGPU"] = min(per_gpu) or None
    # Slurm takes only one kind of memory default.
    if nodes and not any(key in values for key in MEMORY_DEFAULTS for values in (partition, slurm_conf)):
        limits = [values.number("MaxMemPerCPU") for values in (partition, slurm_conf)]
        shares["DefMemPerCPU"] = min(*(node.memory_mb // node.cpus for node in nodes), *filter(None, limits), 1 << 40)
    return shares
