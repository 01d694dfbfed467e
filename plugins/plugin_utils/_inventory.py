"""The cluster as the inventory describes it, checked before any host is contacted."""

from __future__ import annotations

import difflib
import functools
import ipaddress
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..module_utils._errors import Failure
from ..module_utils._slurm import release
from . import _accounting, _components, _counters, _nvidia, _people, _receivers, _settings, _tcpxo
from ._problems import Problems, names
from ._settings import Settings

HEAD, COMPUTE, LOGIN, MONITORING = "slurm_head", "slurm_compute", "slurm_login", "monitoring"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}")
RANGES = {
    "memory_margin_percent": (2, 90),
    "hooks_deadline_seconds": (1, 45),
    "hooks_script_seconds": (1, 86400),
    "hooks_diag_seconds": (1, 86400),
    "hooks_interval": (1, 65533),
    "nccl_dump_interval_us": (1000, 3_600_000_000),
    "nccl_ring_size": (1, 1 << 20),
    "hooks_requeue_delay": (5, 3600),
    "tcpxo_ready_seconds": (120, 1800),
    "tcpxo_boot_seconds": (1, 1800),
    "lock_seconds": (5, 86400),
    "burn_in_diag_level": (0, 4),
    "burn_in_tolerance_percent": (1, 90),
    "monitoring_interval": (2, 60),
    "prometheus_retention_days": (1, 36500),
}


@dataclass(frozen=True)
class Inventory:
    groups: Mapping[str, list[str]]
    settings: Mapping[str, Settings]  # of every host in the four groups
    ssh_addresses: Mapping[str, str]

    @property
    def head(self) -> str:
        return self.groups[HEAD][0]

    @property
    def monitoring_host(self) -> str:
        return next(iter(self.groups.get(MONITORING, [])), self.head)

    @functools.cached_property
    def slurm_hosts(self) -> set[str]:
        return {host for group in (HEAD, COMPUTE, LOGIN) for host in self.groups.get(group, [])}

    @property
    def shared(self) -> Settings:
        """For the cluster-wide settings, which are known to be the same on all hosts."""
        return self.settings[self.head]

    def members(self, groups: Iterable[str], where: str) -> set[str]:
        for group in groups:
            if group not in self.groups:
                raise Failure(
                    f"{where} names the group {group}, which is not in the inventory{_hint(group, self.groups)}"
                )
        return {host for group in groups for host in self.groups[group]}


def read(groups: Mapping[str, list[str]], hostvars: Mapping[str, Any], *, whole_cluster: bool = True) -> Inventory:
    """`whole_cluster` is false for images, which need no head."""
    groups = {str(name): [str(host) for host in hosts] for name, hosts in groups.items()}
    hosts = dict.fromkeys(host for group in (HEAD, COMPUTE, LOGIN, MONITORING) for host in groups.get(group, []))
    problems = Problems()
    if whole_cluster or not hosts:
        _check_groups(groups, problems)
    settings, ssh_addresses = {}, {}
    for host in hosts:
        variables = hostvars[host]
        settings[host], wrong = _settings.read(variables)
        ssh_addresses[host] = str(variables.get("ansible_host", host))
        for message in wrong:
            problems.add(message, host)
        with problems.of(host):
            _check_values(settings[host])
    problems.refuse()
    inventory = Inventory(groups, settings, ssh_addresses)
    if whole_cluster:
        _check_cluster_wide(inventory, problems)
        for check in (_accounting.check, _people.check):
            with problems.of():
                check(inventory.shared)
        problems.refuse()
    return inventory


def _hint(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.8)
    return f" (the inventory has {close[0]})" if close else ""


def _check_groups(groups: Mapping[str, list[str]], problems: Problems) -> None:
    others = groups.keys() - {HEAD, COMPUTE, LOGIN}
    for group, what in ((HEAD, "the host that runs the Slurm controller"), (COMPUTE, "the hosts that run jobs")):
        if not groups.get(group):
            state = "is empty" if group in groups else f"is missing{_hint(group, others)}"
            problems.add(f"the inventory group {group} {state}; put {what} in it, as inventories/example does")
    if len(groups.get(HEAD, [])) > 1:
        problems.add(f"{HEAD} holds {names(groups[HEAD])}; keep one, since backup controllers are not supported")
    if len(groups.get(MONITORING, [])) > 1:
        problems.add(f"{MONITORING} holds {names(groups[MONITORING])}; keep the one that is to run Prometheus")
    if MONITORING in groups.get("all", []) and MONITORING not in groups.get(MONITORING, []):
        problems.add(f"Ansible would take the host {MONITORING} for the group of that name; rename it in the inventory")


def _check_values(settings: Settings) -> None:
    """What argument specs cannot express."""
    for name in ("cluster_name", "node_name", "gpu_type"):
        if settings[name] is not None and not NAME.fullmatch(settings[name]):
            raise Failure(f"gpuops_{name} may hold only letters, digits, '_', '.' and '-', not {settings[name]!r:.80}")
    if len(settings["cluster_name"]) > 40:
        raise Failure("gpuops_cluster_name is longer than the 40 characters that Slurm allows")
    for name, (least, most) in RANGES.items():
        if settings[name] is not None and not least <= settings[name] <= most:
            raise Failure(f"gpuops_{name} must be from {least} to {most}")
    if not re.fullmatch(r"[1-9][0-9]*%?", settings["rolling_batch"]):
        raise Failure("gpuops_rolling_batch must be a number such as 4, or a percentage such as 10%")
    _components.check(settings)
    _nvidia.check(settings)
    _receivers.check(settings)
    _tcpxo.check(settings)
    _counters.files(settings["dcgm_exporter_counters"])
    for section, values in settings["grafana_settings"].items():
        if not isinstance(values, dict):
            raise Failure(f"gpuops_grafana_settings.{section} must be a mapping such as {{key: value}}")
    _check_addresses(settings)
    _check_slurm_source(settings)


def _check_addresses(settings: Settings) -> None:
    try:
        if settings["address"] and ipaddress.IPv4Address(settings["address"]).is_loopback:
            raise Failure("gpuops_address must be an address that other hosts can reach, not loopback")
        if settings["network"]:
            ipaddress.IPv4Network(settings["network"], strict=False)
    except ValueError as error:
        raise Failure(f"gpuops_address must be like 10.0.0.5, and gpuops_network like 10.0.0.0/16: {error}") from error
    for allowed in settings["firewall_allow"]:
        try:
            ipaddress.IPv4Network(allowed)
        except ValueError as error:
            raise Failure(f"each item of gpuops_firewall_allow must be like 10.0.0.0/16: {error}") from error
    for name in ("prometheus_url", "grafana_repository_url"):
        if settings[name] and not re.fullmatch(r"https?://[^\s@]+", settings[name]):
            raise Failure(f"gpuops_{name} must be an address such as http://host:9090, with no password in it")


def _check_slurm_source(settings: Settings) -> None:
    if settings["slurm_repository"] and not settings["slurm_version"]:
        raise Failure("gpuops_slurm_repository needs gpuops_slurm_version, so that all hosts get the same Slurm")
    if settings["slurm_version"]:
        try:
            release.of(settings["slurm_version"])
        except Failure as failure:
            raise Failure(f"gpuops_slurm_version: {failure}") from failure


def _check_cluster_wide(inventory: Inventory, problems: Problems) -> None:
    # These may differ, as by architecture, but they decide what plugstack.conf says for all.
    for name in _components.SOURCE_LISTS.values():
        without = [host for host, settings in inventory.settings.items() if not settings[name]]
        if 0 < len(without) < len(inventory.settings):
            problems.add(f"gpuops_{name} is empty here, but not on other hosts; give it to all", *without)
    for name in _settings.cluster_wide():
        differing = [host for host, settings in inventory.settings.items() if settings[name] != inventory.shared[name]]
        if differing:
            problems.add(
                f"gpuops_{name} is not the same as on {inventory.head}, but it holds for the whole cluster; "
                "set it in group_vars/all or under [all:vars]",
                *differing,
            )
