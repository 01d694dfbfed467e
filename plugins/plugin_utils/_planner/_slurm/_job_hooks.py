"""What the hooks on one node are told: the content of /etc/gpuops/hooks.json."""

from __future__ import annotations

from typing import Any

from ....module_utils._components._records import Record
from ..._model._settings import Settings
from ..._model._slurm_values import Values

PREFIX = "hooks_"
NOT_FOR_THE_HOOKS = ("hooks_interval", "hooks_requeue_delay", "hooks_scripts")
CHAINED = {"prolog": "Prolog", "epilog": "Epilog", "health": "HealthCheckProgram"}


def conflicts(slurm_conf: Values, interval: int) -> dict[str, tuple[Any, str]]:
    """The site's settings under which the hooks cannot work: what each has to be, and why."""
    found: dict[str, tuple[Any, str]] = {}
    flags = slurm_conf.items_of("PrologFlags")
    if (others := [flag for flag in flags if flag.lower() != "nohold"]) != flags:
        found["PrologFlags"] = others, "with NoHold, a job would not wait for the check of its nodes"
    if slurm_conf.get("HealthCheckInterval") in (None, "0"):
        found["HealthCheckInterval"] = interval, "without the periodic check, no drained node would come back"
    states = [state for state in slurm_conf.items_of("HealthCheckNodeState") if state.upper() != "START_ONLY"]
    never_again = len(states) < len(slurm_conf.items_of("HealthCheckNodeState"))
    kinds = {state.upper() for state in states} - {"CYCLE"}
    if never_again or (kinds and not kinds & {"ANY", "IDLE"}):
        found["HealthCheckNodeState"] = [*states, "IDLE"], "the periodic check has to run on drained nodes too"
    return found


def node_settings(
    settings: Settings, node_name: str, record: Record, cpus: int | None, slurm_conf: Values
) -> dict[str, Any]:
    own = (name for name in vars(settings) if name.startswith(PREFIX) and name not in NOT_FOR_THE_HOOKS)
    site = Values(settings.slurm_conf)
    return {
        **{name.removeprefix(PREFIX): getattr(settings, name) for name in own},
        "node_name": node_name,
        "gpus": [{"pci": gpu["pci"], "minor": gpu["minor"], "uuid": gpu["uuid"]} for gpu in record["gpus"]],
        "ports": record.get("ports", []),
        "memory_mb": record.get("memory_mb"),
        "cpus": cpus,
        "private_jobs": "jobs" in (slurm_conf.get("PrivateData") or "").lower(),
        "chained": {hook: site.items_of(key) for hook, key in CHAINED.items() if key in site},
    }
