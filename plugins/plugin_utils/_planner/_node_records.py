"""Every host's record for this run: from its survey, from the head's store, or from the node that it is like."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._components._facts import KeptOnHead
from ...module_utils._components._records import Record
from ...module_utils._shared.errors import Failure
from .._checks import _compatibility
from .._model import _components
from .._model._inventory import COMPUTE, Inventory
from .._model._problems import Problems
from .._software import _nvidia, _pins
from .._software._survey import Survey
from . import _booted, _nodes


def current(
    inventory: Inventory,
    kept: KeptOnHead,
    surveys: Mapping[str, Survey],
    notices: Problems,
    upgrading: bool,
) -> tuple[dict[str, Record], dict[str, list[str]]]:
    """The records, and what hardware hosts have lost."""
    problems, stored = Problems(), kept["records"]
    records, losses = {}, {}
    compute = set(inventory.groups[COMPUTE])
    for host, settings in inventory.settings.items():
        if host in inventory.booted:
            continue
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
                    review_compute_node(host, survey, lost, problems, notices)
        elif host in stored and (stored[host]["slurm_version"] or host not in inventory.slurm_hosts):
            records[host] = {**stored[host], "address": settings.address or stored[host]["address"]}
        else:
            notices.add("left out of the cluster until a run of site reaches it", host)
    problems.refuse()
    records.update(_booted.records(inventory, {**stored, **records}, kept, problems, notices))
    problems.refuse()
    versions = {host: record["slurm_version"] for host, record in records.items() if host in inventory.slurm_hosts}
    _compatibility.check_clocks(surveys, inventory.head, problems, notices)
    _compatibility.check_ids(
        {host: surveys[host] for host in surveys if host in versions}, inventory.head, problems, notices
    )
    if upgrading:  # for the booted nodes, which stay as they are
        versions[inventory.head] = str(inventory.shared.slurm_version)
    _compatibility.check_together(versions, inventory.head, problems)
    problems.refuse()
    return records, losses


def _without_hardware_care(survey: Survey) -> Survey:
    """Slurm does not count on the hardware of a host that runs no jobs."""
    return survey.with_settings({"accept_hardware_loss": True})


def review_compute_node(host: str, survey: Survey, lost: list[str], problems: Problems, notices: Problems) -> None:
    facts = survey.facts
    _review_software(host, survey, notices)
    for program in facts["missing_programs"]:
        problems.add(
            f"gpuops_slurm_conf names {program}, which is not an executable file there; install it first", host
        )
    if facts["jobs_with_changes"] and survey.settings.job_hooks_state == "absent":
        problems.add("a running job has MPS, statistics, RxDM or ECC off, which only the hooks undo; wait for it", host)
    if driver_due(survey):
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


def _review_software(host: str, survey: Survey, notices: Problems) -> None:
    facts = survey.facts
    if facts["tcpxo"] and survey.wanted["tcpxo"]:
        for need in (need for need in _components.declared()["tcpxo"].uses if not survey.wanted[need]):
            raise Failure(f"TCPXO needs {need}; keep that, or set gpuops_tcpxo_state=absent")
    if facts["nvidia"]["gpus_on_bus"]:
        if survey.wanted["nvidia_driver"]:
            _nvidia.check_driver(survey.settings, facts["nvidia"], survey.nvidia, facts["os"])
        for notice in _pins.below_their_fix(survey.nvidia.in_use, survey.nvidia.driver.first_branch, survey.wanted):
            notices.add(notice, host)


def driver_due(survey: Survey) -> bool:
    return survey.wanted["nvidia_driver"] and survey.nvidia.driver.due


def needs_another_look(survey: Survey) -> bool:
    """Once it has its driver, or the program that finds its switches."""
    return driver_due(survey) or bool(survey.facts["placement"]["lacks"])
