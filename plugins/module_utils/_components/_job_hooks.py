"""The settings and directories of the prolog, the epilog and the periodic check."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .._shared.errors import Failure
from .._system import _files
from .._system._host import STATE_DIRECTORY, Component, Host, marked_json
from ._slurm import client

CONFIGURATION = Path("/etc/gpuops")
RUNNING_JOBS = Path("/run/gpuops/jobs")
DEPLOYED = STATE_DIRECTORY / "deployed-scripts"
METRICS = Path("/var/lib/prometheus/node-exporter/gpuops-hooks.prom")
HOOK, RESTORE_UNIT = "/opt/gpuops/current/bin/hook", "gpuops-restore-ecc.service"
FORMAT = 1


class Parameters(Component):
    settings: dict[str, Any]
    scripts: dict[str, str]  # by their path under CONFIGURATION


def converge(host: Host, parameters: Parameters) -> None:
    if parameters["state"] == "absent":
        _remove(host, parameters)
        return
    for hook in ("prolog", "epilog", "health"):
        host.directory(CONFIGURATION / f"{hook}.d")
    host.directory(STATE_DIRECTORY / "jobs", mode=0o700)
    host.file(CONFIGURATION / "hooks.json", marked_json(FORMAT, **parameters["settings"]))
    host.files(parameters["files"])
    host.enable(RESTORE_UNIT)
    _deploy(host, parameters["scripts"])


def _deploy(host: Host, scripts: dict[str, str]) -> None:
    """Notes tell those that came from the inventory from those that someone put there by hand."""
    noted = {str(note.relative_to(DEPLOYED)) for note in DEPLOYED.glob("*/*")}
    for name, text in scripts.items():
        if name not in noted and _files.read(CONFIGURATION / name) not in (None, text.encode()):
            raise Failure(f"gpuops_hooks_scripts would replace {CONFIGURATION / name}; remove that first")
        host.file(DEPLOYED / name, "", save_original=False)
        host.file(CONFIGURATION / name, text, mode=0o700, secret=True, save_original=False)
    for name in sorted(noted - scripts.keys()):
        host.file(CONFIGURATION / name, None, secret=True, save_original=False)
        host.file(DEPLOYED / name, None)


def _remove(host: Host, parameters: Parameters) -> None:
    if (STATE_DIRECTORY / "ecc-off.json").exists():
        raise Failure("ECC is still off after a job; run systemctl start gpuops-restore-ecc first")
    # Without its settings a hook drains the node.
    if not host.check_mode and HOOK in client.setting("HealthCheckProgram"):
        host.warnings.append("the hooks' files stay, because Slurm still runs the hooks; run this again to remove them")
        return
    host.disable(RESTORE_UNIT)
    _deploy(host, {})
    host.files(parameters["files"], present=False)
    host.file(CONFIGURATION / "hooks.json", None)
    host.file(METRICS, None, save_original=False)
    host.remove_tree(RUNNING_JOBS)
    host.remove_tree(STATE_DIRECTORY / "running")


def jobs_with_changes() -> list[str]:
    """The running jobs for which an epilog has something to undo."""
    return [job.name for job in RUNNING_JOBS.glob("[0-9]*") if _may_have_changes(job / "state.json")]


def _may_have_changes(state: Path) -> bool:
    try:
        return bool(json.loads(_files.read_text(state)).get("undo"))
    except ValueError:
        return state.parent.exists()
