"""Reads the inventory's groups and variables, and refuses what is wrong with them before any host is contacted."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from ...module_utils._shared.errors import Failure
from .._model import _components, _settings
from .._model._inventory import BOOTED, COMPUTE, HEAD, LOGIN, MONITORING, SSH_ADDRESS, Groups, Inventory, hint
from .._model._problems import Problems, names
from .._model._settings import Settings
from . import _heads, _rules

IDENTITY = ("gpuops_node_name", "gpuops_address")

Variables = Mapping[str, Any]
VariablesOf = Callable[[str], Variables]


def read(groups: Groups, variables_of: VariablesOf, *, whole_cluster: bool = True) -> Inventory:
    """`whole_cluster` is false for images, which need no head."""
    groups = {str(name): [str(host) for host in hosts] for name, hosts in groups.items()}
    hosts = dict.fromkeys(host for group in (HEAD, COMPUTE, LOGIN, MONITORING) for host in groups.get(group, []))
    problems = Problems()
    if whole_cluster or not hosts:
        _check_groups(groups, problems)
    given = {host: variables_of(host) for host in hosts}
    booted, compute = {}, set(groups.get(COMPUTE, ()))
    for host in groups.get(BOOTED, []) if whole_cluster else ():
        with problems.of(host):
            booted[host], given[host] = _booted_node(host, variables_of(host), hosts, compute)
    settings = _typed(given, problems)
    problems.refuse()
    ssh_addresses = {host: str(given[host].get(SSH_ADDRESS, host)) for host in hosts}
    inventory = Inventory({**groups, COMPUTE: [*groups.get(COMPUTE, []), *booted]}, settings, ssh_addresses, booted)
    if whole_cluster:
        _check_cluster_wide(inventory, problems)
        with problems.of():
            _rules.check_cluster_wide(inventory.shared)
        with problems.of():
            _heads.check(inventory)
        problems.refuse()
    return inventory


def _booted_node(host: str, own: Variables, others: Collection[str], compute: Collection[str]) -> tuple[str, Variables]:
    """The node that it is like, and its variables."""
    if host in others:
        raise Failure(f"a host in {BOOTED} is never contacted, so it can be in no other group of ours")
    if (model := str(own.get("gpuops_like") or "")) not in compute:
        raise Failure(f"gpuops_like must name the host in {COMPUTE} that has the same hardware, not {model!r:.80}")
    address = own.get("gpuops_address") or own.get(SSH_ADDRESS) or host
    if not re.fullmatch(r"[\d.]+", str(address)):
        raise Failure("a booted node finds its place by its address; set gpuops_address or ansible_host to it")
    return model, {**own, "gpuops_address": address}


def _typed(given: Mapping[str, Variables], problems: Problems) -> dict[str, Settings]:
    """Most hosts have the same variables but for their name and address. Those are converted and checked once."""
    found: dict[str, Settings] = {}
    known: dict[str, tuple[Settings, list[str]]] = {}
    for host, variables in given.items():
        common = {name: value for name, value in variables.items() if name not in (SSH_ADDRESS, *IDENTITY)}
        if (key := repr(common)) not in known:
            settings, wrong = known[key] = _settings.read(common)
            try:
                _rules.check(settings)
            except Failure as failure:
                wrong.append(str(failure))
        found[host], wrong = known[key]
        for message in wrong:
            problems.add(message, host)
        if own := {name: variables[name] for name in IDENTITY if variables.get(name) not in (None, "")}:
            with problems.of(host):
                found[host] = found[host].replace(_settings.converted(own))
                _rules.check_identity(found[host])
    return found


def _check_groups(groups: Groups, problems: Problems) -> None:
    others = groups.keys() - {HEAD, COMPUTE, LOGIN}
    for group, what in ((HEAD, "the host that runs the Slurm controller"), (COMPUTE, "the hosts that run jobs")):
        if not groups.get(group):
            state = "is empty" if group in groups else f"is missing{hint(group, others)}"
            problems.add(f"the inventory group {group} {state}; put {what} in it, as inventories/example does")
    if len(groups.get(HEAD, [])) > 2:
        problems.add(f"{HEAD} holds {names(groups[HEAD])}; keep one, and a second for the backup controller")
    if len(groups.get(MONITORING, [])) > 1:
        problems.add(f"{MONITORING} holds {names(groups[MONITORING])}; keep the one that is to run Prometheus")
    if MONITORING in groups.get("all", []) and MONITORING not in groups.get(MONITORING, []):
        problems.add(f"Ansible would take the host {MONITORING} for the group of that name; rename it in the inventory")


def _check_cluster_wide(inventory: Inventory, problems: Problems) -> None:
    for model in sorted(set(inventory.booted.values()) & set(inventory.shared.remove_nodes)):
        problems.add("booted nodes are like it; give them another gpuops_like before you remove it", model)
    if inventory.booted and not inventory.shared.manage_slurm:
        problems.add(f"nodes in {BOOTED} need a Slurm that site has set up, and gpuops_manage_slurm is false")
    # These may differ, as by architecture, but they decide what plugstack.conf says for all.
    for component in _components.declared().values():
        name = component.sources if component.removed_after_slurm else None
        without = [host for host, settings in inventory.settings.items() if name and not getattr(settings, name)]
        if 0 < len(without) < len(inventory.settings):
            problems.add(f"gpuops_{name} is empty here, but not on other hosts; give it to all", *without)
    cluster_wide = _settings.marked("cluster_wide")
    values = operator.attrgetter(*cluster_wide)
    odd = {host: own for host, own in inventory.settings.items() if values(own) != values(inventory.shared)}
    for name in cluster_wide:
        differing = [
            host for host, settings in odd.items() if getattr(settings, name) != getattr(inventory.shared, name)
        ]
        if differing:
            problems.add(
                f"gpuops_{name} is not the same as on {inventory.head}, but it holds for the whole cluster; "
                "set it in group_vars/all or under [all:vars]",
                *differing,
            )
