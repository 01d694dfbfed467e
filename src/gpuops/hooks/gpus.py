"""The steps that find out a job's GPUs, and put them into a known state."""

from __future__ import annotations

from ..boot import gres
from ..errors import Failure
from ..findings import FAIL, WARN, Finding
from ..health import device, ecc, nvml, reset
from . import records
from .run import JobRun

ECC = "ecc"


def identify(run: JobRun) -> None:
    if not run.job.gpu_indices:
        return
    answers, recorded = run.check.answers, run.settings.gpus or ()
    # Slurm's number stands for a device file, and minors can change at a reboot.
    by_minor = {reading["minor"]: address for address, reading in answers.values.items()}
    addresses = [by_minor.get(gpu["minor"], gpu["pci"]) for gpu in recorded] or run.check.expected
    if minors := gres.minors(run.job.node) if run.settings.booted else run.settings.slurm_minors:
        by_minor = {**{gpu["minor"]: gpu["pci"] for gpu in recorded}, **by_minor}
        addresses = [by_minor[minor] for minor in minors if minor in by_minor]
    run.record["driver"] = answers.driver
    for address in (addresses[index] for index in run.job.gpu_indices if index < len(addresses)):
        known = answers.values.get(address) or run.check.recorded.get(address, {})
        details = {key: known.get(key) for key in ("uuid", "model", "minor", "mig")}
        run.record["gpus"].append({"index": run.check.gpu(address).number, "pci": address, **details})


def full_reset(run: JobRun) -> str | None:
    if not run.settings.full_reset or not run.gpus:
        return None
    if not run.alone():
        return "skipped: the job does not have the node alone"
    try:
        unchanged = reset.reset(run.settings, run.gpus, whole_node=False)
    except reset.Unsupported as unsupported:
        return f"skipped: {unsupported}"
    except Failure as failure:
        run.hold(Finding(FAIL, str(failure)))
        return "failed"
    return (
        run.report(run.check.gpu(pci).finding(WARN, "shows no sign of its reset") for pci in unchanged)
        if unchanged
        else "reset"
    )


def turn_ecc_off(run: JobRun) -> str | None:
    if ECC not in run.job.requests:
        return None
    if not run.settings.ecc_off:
        return run.refuse(ECC, "this cluster does not allow turning ECC off")
    if not run.gpus or len(run.gpus) < len(run.check.expected) or not run.alone():
        return run.refuse(ECC, "it needs whole nodes; use --exclusive and ask for all their GPUs")
    enabled = [address for address in run.gpus if (run.check.answers.values[address]["ecc"] or {}).get("enabled")]
    if not enabled:
        return "it is off already"
    try:
        run.will_undo(ECC, True)
        ecc.turn_off(run.settings, run.job.id, enabled)
    except (reset.Unsupported, OSError) as failure:
        restore_ecc(run)
        return run.apologise(ECC, failure)
    except Failure as failure:
        run.hold(Finding(FAIL, f"ECC could not be turned off: {failure}"))
        return "failed"
    return "turned off"


def restore_ecc(run: JobRun) -> str | None:
    if not run.kept["undo"].pop(ECC, None):
        return None
    try:
        ecc.restore(run.settings)
    except Failure as failure:
        return run.report([Finding(FAIL, f"ECC could not be turned on again: {failure}")])
    return "turned on again"


def freshen(run: JobRun) -> str | None:
    """Also notes the counters from which the job's energy is worked out."""
    if not run.gpus:
        return None
    own = run.own_gpus if run.settings.gpu_reset else []
    answers = nvml.require(
        lambda gpu, address: (device.freshen(gpu) if address in own else [], device.counters(gpu)),
        run.gpus,
        run.settings.deadline_seconds,
    )
    run.kept["baseline"] = {address: counters for address, (_, counters) in answers.items()}
    return ", ".join(dict.fromkeys(what for done, _ in answers.values() for what in done)) or None


def note_usage(run: JobRun) -> None:
    if "baseline" in run.kept:
        since = run.record["started"]
        answers = nvml.ask(lambda gpu, _: device.usage(gpu, since), run.gpus, run.settings.deadline_seconds)
        records.add_usage(run.record, run.kept["baseline"], answers.values)
