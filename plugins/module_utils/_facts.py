"""Everything that the plan needs to know of one host."""

from __future__ import annotations

import glob
import os
from collections.abc import Mapping
from typing import Any

from . import _apt, _hardware, _platform, _systemd


def gather(parameters: Mapping[str, Any]) -> dict[str, Any]:
    installed = _apt.installed_versions(parameters["slurm_packages"]) if parameters["slurm_packages"] else {}
    candidates = (_apt.candidate_version(name) for name in parameters["slurm_candidates"] if not installed)
    return {
        "node": {
            **_platform.read(),
            **_hardware.read(),
            "slurm_installed": installed,
            "slurm_candidate": next(filter(None, candidates), None),
            "slurmd_active": _systemd.state("slurmd.service").active,
            "missing_programs": [pattern for pattern in parameters["programs"] if not _executable(pattern)],
        }
    }


def _executable(pattern: str) -> bool:
    """Slurm takes a glob for Prolog and Epilog, and fails if it matches nothing."""
    paths = glob.glob(pattern)
    return bool(paths) and all(os.path.isfile(path) and os.access(path, os.X_OK) for path in paths)
