"""What the roles of Slurm's daemons need to know of slurm.conf."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import PurePosixPath

from ....module_utils._components._slurm import impact
from ....module_utils._components._slurm.release import Release
from ..._model._slurm_values import Values
from .._types import Daemons

DEFAULT_CONTROLLER_PORT = "6817"


def settings(slurm_conf: Values, oldest: Release, head_addresses: Iterable[str]) -> Daemons:
    port = (slurm_conf.get("SlurmctldPort") or DEFAULT_CONTROLLER_PORT).partition("-")[0]
    needing_restart = [(key, slurm_conf.get(key)) for key in sorted(impact.slurmd_restart_keys(oldest))]
    controller_log, slurmd_log = slurm_conf.get("SlurmctldLogFile"), slurm_conf.get("SlurmdLogFile")
    state_directory = slurm_conf.get("StateSaveLocation") or ""
    return Daemons(
        conf_server=",".join(f"{address}:{port}" for address in head_addresses),
        restart_digest=hashlib.sha256(repr([pair for pair in needing_restart if pair[1]]).encode()).hexdigest()[:16],
        job_programs=[path for key in ("Prolog", "Epilog") if (path := slurm_conf.get(key) or "").startswith("/")],
        user=slurm_conf.get("SlurmUser") or "",
        state_directory=state_directory,
        controller_log=controller_log,
        controller_directories=[state_directory, *_parents(controller_log)],
        slurmd_log=slurmd_log and slurmd_log.replace("%n", "*").replace("%h", "*"),
        slurmd_directories=_parents(slurm_conf.get("SlurmdSpoolDir"), slurmd_log),
    )


def _parents(*paths: str | None) -> list[str]:
    return [str(PurePosixPath(path).parent) for path in paths if path and "%" not in str(PurePosixPath(path).parent)]
