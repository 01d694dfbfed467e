"""The rules for one host's settings that argument specs cannot express."""

from __future__ import annotations

import ipaddress
import re
from pathlib import Path
from typing import Any

from ...module_utils._components._slurm import release
from ...module_utils._shared.errors import Failure
from .._model import _components
from .._model._settings import Settings
from .._software import _counters, _directory, _nvidia, _receivers, _scripts, _tcpxo
from . import _accounting, _people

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
    "repair_same_fault": (1, 100),
    "repair_per_week": (1, 100),
    "idle_seconds": (15, 86400),
    "idle_grace_seconds": (0, 86400),
    "lock_seconds": (5, 86400),
    "burn_in_diag_level": (0, 4),
    "burn_in_tolerance_percent": (1, 90),
    "monitoring_interval": (2, 60),
    "prometheus_retention_days": (1, 36500),
}


def check(settings: Settings) -> None:
    for name in ("cluster_name", "gpu_type"):
        _check_name(settings, name)
    if len(settings.cluster_name) > 40:
        raise Failure("gpuops_cluster_name is longer than the 40 characters that Slurm allows")
    for name, (least, most) in RANGES.items():
        if (value := getattr(settings, name)) is not None and not least <= value <= most:
            raise Failure(f"gpuops_{name} must be from {least} to {most}")
    if not re.fullmatch(r"[1-9][0-9]*%?", settings.rolling_batch):
        raise Failure("gpuops_rolling_batch must be a number such as 4, or a percentage such as 10%")
    if 0 < settings.hang_seconds < 15:
        raise Failure("gpuops_hang_seconds must be 0, or at least 15")
    _check_components(settings)
    _check_dump_and_cache_paths(settings)
    _nvidia.check(settings)
    _receivers.check(settings)
    _directory.check(settings)
    _directory.authority(settings)
    _tcpxo.check(settings)
    _scripts.of_hooks(settings)
    _scripts.of_repair(settings)
    _counters.files(settings.dcgm_exporter_counters)
    for section, values in settings.grafana_settings.items():
        if not isinstance(values, dict):
            raise Failure(f"gpuops_grafana_settings.{section} must be a mapping such as {{key: value}}")
    _check_addresses(settings)
    _check_switches(settings)
    _check_slurm_source(settings)


def check_cluster_wide(settings: Settings) -> None:
    _accounting.check(settings)
    _check_idle_jobs(settings)
    _people.check(settings)


def _check_idle_jobs(settings: Settings) -> None:
    if not settings.idle_cancel_partitions and not settings.idle_cancel_qos:
        return
    if settings.usage_state == "absent" or settings.prometheus_state == "absent":
        raise Failure("gpuops_idle_cancel_* need gpuops_usage_state and gpuops_prometheus_state to be present")
    if settings.manage_slurm and settings.idle_cancel_qos and settings.accounting_state == "absent":
        raise Failure("gpuops_idle_cancel_qos needs gpuops_accounting_state=present, without which no job has a QOS")
    for name in settings.idle_cancel_partitions if settings.manage_slurm else ():
        if name not in settings.slurm_partitions:
            raise Failure(f"gpuops_idle_cancel_partitions names {name!r:.60}, which gpuops_slurm_partitions lacks")


def check_identity(settings: Settings) -> None:
    _check_name(settings, "node_name")
    try:
        if settings.address and ipaddress.IPv4Address(settings.address).is_loopback:
            raise Failure("gpuops_address must be an address that other hosts can reach, not loopback")
    except ValueError as error:
        raise Failure(f"gpuops_address must be like 10.0.0.5: {error}") from error


def _check_name(settings: Settings, name: str) -> None:
    if (value := getattr(settings, name)) is not None and not NAME.fullmatch(value):
        raise Failure(f"gpuops_{name} may hold only letters, digits, '_', '.' and '-', not {value!r:.80}")


def _check_switches(settings: Settings) -> None:
    path = settings.topology_switches
    if path and (settings.topology_state == "absent" or not settings.manage_slurm):
        raise Failure("gpuops_topology_switches needs gpuops_topology_state=present, and a Slurm that we manage")
    if len(set(path)) < len(path) or not all(NAME.fullmatch(name) and not name.startswith("gpuops-") for name in path):
        raise Failure("gpuops_topology_switches must be different names, of letters, digits, '_', '.' and '-'")


def _check_addresses(settings: Settings) -> None:
    try:
        if settings.network:
            ipaddress.IPv4Network(settings.network, strict=False)
    except ValueError as error:
        raise Failure(f"gpuops_network must be like 10.0.0.0/16: {error}") from error
    for allowed in settings.firewall_allow:
        try:
            ipaddress.IPv4Network(allowed)
        except ValueError as error:
            raise Failure(f"each item of gpuops_firewall_allow must be like 10.0.0.0/16: {error}") from error
    for server in (server for server in settings.time_servers if not re.fullmatch(r"[\w.:-]+", server)):
        raise Failure(f"each item of gpuops_time_servers must be a host name or an address, not {server!r:.80}")
    for name in ("prometheus_url", "grafana_repository_url", "tcpxo_transport_url"):
        if getattr(settings, name) and not re.fullmatch(r"https?://[^\s@]+", getattr(settings, name)):
            raise Failure(f"gpuops_{name} must be an address such as http://host:9090, with no password in it")


def _check_slurm_source(settings: Settings) -> None:
    if settings.slurm_repository and not settings.slurm_version:
        raise Failure("gpuops_slurm_repository needs gpuops_slurm_version, so that all hosts get the same Slurm")
    if settings.slurm_version:
        try:
            release.of(settings.slurm_version)
        except Failure as failure:
            raise Failure(f"gpuops_slurm_version: {failure}") from failure


def _check_components(settings: Settings) -> None:
    present = _components.wanted(settings)
    if settings.leave and settings.manage_slurm:
        raise Failure("gpuops_leave is for a cluster that was joined with gpuops_manage_slurm=false")
    for name in ("accounting", "pam_adopt"):
        if present[name] and not settings.manage_slurm:
            raise Failure(f"{name} installs packages of Slurm's, so it cannot go with gpuops_manage_slurm=false")
    needs = {name: component.needs for name, component in _components.declared().items()}
    for name, its in {**needs, "flight_recorder": needs["nccl_inspector"]}.items():
        for need in (need for need in its if present[name] and not present[need]):
            raise Failure(f"{name} needs {need}; set gpuops_{name}_state to absent too, or keep {need}")
    if present["dcgm_exporter"] and settings.dcgm_exporter_method == "container" and not present["container_engine"]:
        raise Failure("dcgm_exporter needs container_engine; keep that, or set gpuops_dcgm_exporter_method=package")
    for name in filter(None, (component.sources for component in _components.declared().values())):
        for source in getattr(settings, name):
            _check_source(source, f"gpuops_{name}")


def _check_source(source: dict[str, Any], variable: str) -> None:
    if sum(bool(source[kind]) for kind in ("file", "url", "package")) != 1:
        raise Failure(f"each item of {variable} needs exactly one of file, url and package")
    if bool(source["package"]) != bool(source["version"]) or (source["package"] and source["sha256"]):
        raise Failure(f"in {variable}, a package needs its version, and takes no sha256")
    if (source["url"] or source["sha256"]) and not re.fullmatch("[0-9a-fA-F]{64}", source["sha256"] or ""):
        raise Failure(f"in {variable}, a url needs its sha256, of 64 hexadecimal digits")
    if source["file"] and not Path(source["file"]).is_file():
        raise Failure(f"{variable} names {source['file']}, which is not a file on the Ansible machine")


def _check_dump_and_cache_paths(settings: Settings) -> None:
    for name in ("nccl_dump_root", "nccl_dump_dir", "enroot_root"):
        if re.search(r"[\s#\\]", getattr(settings, name) or ""):
            raise Failure(
                f"gpuops_{name} may hold no space, # or backslash, which the files that name it cannot express"
            )
    if len(Path(settings.nccl_dump_root).parts) < 3:
        raise Failure(
            "gpuops_nccl_dump_root becomes writable by all and is pruned, so it must be a directory of its own"
        )
