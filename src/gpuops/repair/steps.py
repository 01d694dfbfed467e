"""The steps of a repair. Each may be cut short at any point, and is then run again."""

from __future__ import annotations

import json
import time
from typing import NamedTuple

from .. import files, findings, paths, programs, slurm
from ..errors import Failure
from ..findings import UNKNOWN, WAIT, failures, hardware_faults
from ..health import reset as resetting
from ..health.check import Check
from ..hooks import diagnosis, log
from ..incidents import history, model
from ..incidents.model import Incident
from ..settings import Settings
from . import ladder, proof

SETTLE_SECONDS = 900  # after a reset or a reboot, for slurmd to start, Fabric Manager to train and ports to come up
SCRIPT_SECONDS = BUNDLE_SECONDS = 900
DCGM_LEVEL = 2  # the lowest that uses the GPUs
# A host that runs one of these serves others, whatever the inventory says.
DUTIES = {
    "slurmctld": "a controller",
    "slurmdbd": "an accounting host",
    "sackd": "a login node",
    "nfs-server": "an NFS server",
    "prometheus": "a monitoring host",
}


class Done(NamedTuple):
    ok: bool | None
    detail: str = ""


class NotYet(Exception):
    """The step cannot end now. Its text says what it waits for."""


def other_duty() -> str:
    return next((duty for unit, duty in DUTIES.items() if programs.is_active(f"{unit}.service")), "")


def reset(incident: Incident, settings: Settings) -> Done:
    check, faults = Check(settings), [fault for fault in incident["faults"] if fault["remedy"] != WAIT]
    whole = model.remedy(faults) == findings.RESET_ALL
    addresses = [address for address in check.expected if whole or address in {fault["pci"] for fault in faults}]
    if unchanged := resetting.reset(settings, addresses or check.expected, whole_node=whole or not addresses):
        return Done(False, f"{check.gpu(unchanged[0])} shows no sign of a reset")
    return Done(True, "all GPUs and NVSwitches" if whole else ", ".join(str(check.gpu(its)) for its in addresses))


def reboot(_: Incident, __: Settings) -> Done:
    """The next boot ends this step. The node stays drained meanwhile, which scontrol reboot would not ensure."""
    if programs.attempt("systemctl", "is-system-running", seconds=slurm.SECONDS).output.strip() != "stopping":
        programs.run("systemctl", "reboot", "--no-block", seconds=slurm.SECONDS)
    raise NotYet("The node is rebooting.")


def prove(incident: Incident, settings: Settings) -> Done:
    settling = time.time() < incident["steps"][-1]["started"] + SETTLE_SECONDS
    found = proof.health(settings, site_scripts=True)
    # Before slurmd starts, the driver may not have made its device files.
    if (
        settling
        and not programs.is_active("slurmd.service")
        and not any(its.xid or "PCI bus" in its.message for its in found)
    ):
        raise NotYet("Repair waits for slurmd to start.")
    if faults := [its for its in hardware_faults(found) if its.remedy != WAIT]:
        return _failed(incident, faults)
    if found:
        # A reboot may bring Fabric Manager back. It cannot cure a cable, the cooling or the power supply.
        if not settling and (stuck := [its for its in found if "Fabric Manager" in its.message]):
            return Done(False, stuck[0].message)
        raise NotYet(f"Repair goes on once this has cleared: {found[0].message}")
    found = proof.under_load(settings, DCGM_LEVEL)
    if failures(found):
        return _failed(incident, failures(found), under_load=True)
    afterwards = hardware_faults(proof.health(settings))
    if faults := [its for its in afterwards if its.remedy != WAIT]:
        return _failed(incident, faults)
    if afterwards:
        raise NotYet(f"Repair goes on once this has cleared: {afterwards[0].message}")
    # Our own load is proof enough, unless it could not run, DCGM hung, or the fault needs another test to show.
    missing = [its for its in found if its.severity == UNKNOWN]
    needs_all = any(fault["under_load"] for fault in incident["faults"])
    if lacking := [its for its in missing if needs_all or its.pci or its.message.startswith(diagnosis.DID_NOT_END)]:
        return Done(None, lacking[0].message)
    return Done(True, "; ".join(its.message for its in missing)[:300])


def _failed(incident: Incident, faults: list[findings.Finding], *, under_load: bool = False) -> Done:
    if ladder.is_another_fault(incident, faults):
        with history.updated() as incidents:
            if cured := model.current(incidents):
                cured["faults"] = [its for its in cured["faults"] if its["pci"] not in {new.pci for new in faults}]
                model.close(cured, model.REPAIRED, time.time())
    history.note(faults, under_load=under_load)
    return Done(False, faults[0].message)


def bundle(incident: Incident, settings: Settings) -> Done:
    directory = paths.LOGS / "bundles"
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.prune(directory, settings.record_days, settings.record_mb)
    (path := directory / f"{slurm.node_name(settings)}-{incident['id']}.tar.gz").unlink(missing_ok=True)
    programs.run("/opt/gpuops/current/bin/gpuops", "health", "bundle", f"--output={path}", seconds=BUNDLE_SECONDS)
    return Done(True, str(path))


def script(incident: Incident, settings: Settings) -> Done:
    variables = {
        "GPUOPS_NODE": slurm.node_name(settings),
        "GPUOPS_INCIDENT": incident["id"],
        "GPUOPS_FAULT": model.headline(incident),
        "GPUOPS_BUNDLE": next(
            (its["detail"] for its in incident["steps"] if its["name"] == ladder.BUNDLE and its["ok"]), ""
        ),
    }
    program, description = str(paths.CONFIGURATION / "repair-script"), json.dumps(incident).encode()
    result = programs.attempt(program, seconds=SCRIPT_SECONDS, env=variables, stdin=description)
    log.note(f"the site's repair script said: {result.complaint}")  # not in the incident, which any user can read
    return Done(not result.status, f"exit status {result.status}")


ACTIONS = {
    ladder.RESET: reset,
    ladder.REBOOT: reboot,
    ladder.PROOF: prove,
    ladder.BUNDLE: bundle,
    ladder.SCRIPT: script,
}


def carry_out(name: str, incident: Incident, settings: Settings) -> Done:
    try:
        return ACTIONS[name](incident, settings)
    except (Failure, OSError) as failure:
        return Done(None if name == ladder.PROOF else False, str(failure)[:300])
