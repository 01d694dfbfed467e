"""Decides what the whole cluster should be, from the inventory, the node records and the hosts that answered."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from ..module_utils._records import Record
from ..module_utils._slurm import impact
from ..module_utils._slurm import release as releases
from . import (
    _compatibility,
    _components,
    _job_hooks,
    _joined,
    _monitoring,
    _names,
    _nodes,
    _people,
    _slurm_files,
    _tcpxo,
)
from ._inventory import COMPUTE, LOGIN, Inventory
from ._problems import Problems
from ._slurm_values import Values
from ._survey import Survey

DEFAULT_CONTROLLER_PORT = "6817"


def plan(
    inventory: Inventory,
    stored: Mapping[str, Record],
    surveys: Mapping[str, Survey],
    site: Mapping[str, Any] | None = None,
    *,
    upgrading: bool = False,
) -> dict[str, Any]:
    """`surveys` always has the head. Other hosts without one are outside the limit, or unreachable.

    `site` is the configuration of a Slurm that we only join.
    """
    notices = Problems()
    everyone, losses = _records(inventory, stored, surveys, notices, upgrading)
    all_names = _checked_names(inventory, everyone)
    records = {host: record for host, record in everyone.items() if host in inventory.slurm_hosts}
    node_names = {host: all_names[host] for host in records}
    files = (
        _joined.build(inventory, records, node_names, site, notices)
        if site
        else _slurm_files.build(inventory, records, node_names)
    )
    compute = set(inventory.groups[COMPUTE])

    joined = [host for host in records if records[host]["address"] != stored.get(host, {}).get("address")]
    if joined and not site and records.keys() - surveys.keys():
        notices.add(
            "hosts that were not part of this run learn this name at their next one; Slurm does not need it, "
            "but jobs that look up their peers do. To do it now, run site with --tags common",
            *joined,
        )
    return {
        "joined": bool(site),
        "head": {
            "host": inventory.head,
            "own_names": _own_names(inventory.head, records, node_names),
            **surveys[inventory.head],
        },
        "node_names": node_names,
        "host_table": _names.host_table(records, node_names),
        "records": {host: everyone[host] for host in surveys},
        "changed_records": {host: record for host, record in everyone.items() if record != stored.get(host)},
        "witnesses": [
            node_names[host]
            for host, survey in surveys.items()
            if host in compute and survey["facts"]["slurmd_active"] and host not in losses
        ],
        "losses": losses,
        "hooks": {
            host: {
                **_job_hooks.node_settings(
                    inventory.settings[host], node_names[host], records[host], files.cpus.get(host)
                ),
                **(_joined.hook_settings(site, surveys[host], node_names[host]) if site else {}),
                "private_jobs": "jobs" in (files.slurm_conf.get("PrivateData") or "").lower(),
            }
            for host in surveys.keys() & compute
        },
        "monitoring": _monitoring.plan(inventory, everyone, all_names, surveys),
        "tcpxo_plugins": {
            node_names[host]: surveys[host]["facts"]["tcpxo"]["plugin"]
            for host in surveys.keys() & compute
            if surveys[host]["facts"]["tcpxo"] and surveys[host]["wanted"]["tcpxo"]
        },
        "shares": _people.shares(inventory, everyone),
        "drivers_due": any(_driver_due(surveys[host]) for host in surveys.keys() & compute),
        "first_login_host": next(iter(inventory.groups.get(LOGIN, [])), inventory.head),
        "removed_after_slurm": _components.removed_after_slurm(inventory.shared),
        "files": {
            "slurm_conf": files.slurm_conf.pairs(),
            "nodes": files.nodes,
            "partitions": files.partitions,
            "cgroup_conf": files.cgroup_conf.pairs(),
            "gres_conf": files.gres,
            "plugstack_conf": files.plugstack,
            "included": files.included,
        },
        "slurm": _daemon_settings(files.slurm_conf, records, inventory.head),
        "warnings": notices.lines(),
    }


def refuse_takeover(inventory: Inventory, surveys: Mapping[str, Survey]) -> None:
    """For a head that we have never set up. A new munge key and an empty queue would end every job."""
    if not inventory.shared["manage_slurm"] or inventory.shared["slurm_allow_job_loss"]:
        return
    problems = Problems()
    if surveys[inventory.head]["facts"]["controller_active"]:
        return  # its key and its jobs are seen to later
    for host in (host for host, survey in surveys.items() if survey["facts"]["slurmd_active"]):
        problems.add(
            f"slurmd is running, although {inventory.head} has no controller of ours. To bring a lost head back, "
            "run the playbook restore; to start afresh, add -e gpuops_slurm_allow_job_loss=true",
            host,
        )
    problems.refuse()


def _driver_due(survey: Survey) -> bool:
    return bool(survey["wanted"]["driver"] and survey["nvidia"]["driver_due"])


def _own_names(host: str, records: Mapping[str, Record], node_names: Mapping[str, str]) -> list[str]:
    return [records[host]["hostname"], node_names[host]]


def _records(
    inventory: Inventory,
    stored: Mapping[str, Record],
    surveys: Mapping[str, Survey],
    notices: Problems,
    upgrading: bool,
) -> tuple[dict[str, Record], dict[str, list[str]]]:
    problems = Problems()
    records, losses = {}, {}
    compute = set(inventory.groups[COMPUTE])
    for host, settings in inventory.settings.items():
        if host in surveys:
            with problems.of(host):
                survey = surveys[host] if host in compute else _without_hardware_care(surveys[host])
                if host in inventory.slurm_hosts:
                    _compatibility.check_host(survey, upgrading=upgrading)
                else:
                    _compatibility.check_system(survey)
                records[host], lost = _nodes.refreshed(stored.get(host), survey, inventory.ssh_addresses[host])
                if lost:
                    losses[host] = lost
                if host in compute:
                    _review_compute_node(host, survey, lost, problems, notices)
        elif host in stored and (stored[host]["slurm_version"] or host not in inventory.slurm_hosts):
            records[host] = {**stored[host], "address": settings["address"] or stored[host]["address"]}
        else:
            notices.add("left out of the cluster until a run of site reaches it", host)
    problems.refuse()
    versions = {host: record["slurm_version"] for host, record in records.items() if host in inventory.slurm_hosts}
    _compatibility.check_clocks(surveys, inventory.head, problems, notices)
    _compatibility.check_ids(
        {host: surveys[host] for host in surveys if host in versions}, inventory.head, problems, notices
    )
    _compatibility.check_together(versions, inventory.head, problems)
    problems.refuse()
    return records, losses


def _without_hardware_care(survey: Survey) -> Survey:
    """Slurm does not count on the hardware of a host that runs no jobs."""
    return {**survey, "settings": {**survey["settings"], "accept_hardware_loss": True}}


def _review_compute_node(host: str, survey: Survey, lost: list[str], problems: Problems, notices: Problems) -> None:
    facts = survey["facts"]
    _tcpxo.check_node(survey)
    for program in facts["missing_programs"]:
        problems.add(
            f"gpuops_slurm_conf names {program}, which is not an executable file there; install it first", host
        )
    if facts["jobs_with_changes"] and survey["settings"]["job_hooks_state"] == "absent":
        problems.add("a running job has MPS, statistics, RxDM or ECC off, which only the hooks undo; wait for it", host)
    if _driver_due(survey):
        return  # the host is looked at again once it has its driver
    if lost:
        notices.add(
            f"{'; '.join(lost)}. Slurm's configuration keeps the recorded hardware. Repair the node, or accept the "
            "loss by running site on it with -e gpuops_accept_hardware_loss=true",
            host,
        )
    elif facts["unusable_gpus"]:
        unusable = "; ".join(f"{pci} {why}" for pci, why in facts["unusable_gpus"].items())
        notices.add(f"these GPUs are not offered to jobs: {unusable}", host)


def _checked_names(inventory: Inventory, records: Mapping[str, Record]) -> dict[str, str]:
    problems = Problems()
    node_names = {}
    for host, record in records.items():
        with problems.of(host):
            node_names[host] = _names.node_name(host, inventory.settings[host], record["hostname"])
    problems.refuse()
    _names.check_unique(records, node_names, problems)
    problems.refuse()
    return node_names


def _daemon_settings(slurm_conf: Values, records: Mapping[str, Record], head: str) -> dict[str, Any]:
    """What the roles need to know of slurm.conf."""
    oldest = min(releases.of(record["slurm_version"]) for record in records.values())
    port = (slurm_conf.get("SlurmctldPort") or DEFAULT_CONTROLLER_PORT).partition("-")[0]
    needing_restart = [(key, slurm_conf.get(key)) for key in sorted(impact.slurmd_restart_keys(oldest))]
    controller_log, slurmd_log = slurm_conf.get("SlurmctldLogFile"), slurm_conf.get("SlurmdLogFile")
    return {
        "conf_server": f"{records[head]['address']}:{port}",
        "restart_digest": hashlib.sha256(repr([pair for pair in needing_restart if pair[1]]).encode()).hexdigest()[:16],
        "job_programs": [path for key in ("Prolog", "Epilog") if (path := slurm_conf.get(key) or "").startswith("/")],
        "user": slurm_conf.get("SlurmUser"),
        "state_directory": slurm_conf.get("StateSaveLocation"),
        "controller_log": controller_log,
        "controller_directories": [slurm_conf.get("StateSaveLocation"), *_parents(controller_log)],
        "slurmd_log": slurmd_log and slurmd_log.replace("%n", "*").replace("%h", "*"),
        "slurmd_directories": _parents(slurm_conf.get("SlurmdSpoolDir"), slurmd_log),
    }


def _parents(*paths: str | None) -> list[str]:
    return [str(PurePosixPath(path).parent) for path in paths if path and "%" not in str(PurePosixPath(path).parent)]
