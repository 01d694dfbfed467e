"""Everything that the plan needs to know of one host."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from . import _apt, _files, _hardware, _job_hooks, _platform, _records, _spank, _systemd
from ._nvidia import facts as nvidia
from ._tcpxo import hardware as tcpxo

# What shows that a component, or a part of it, is on a host. One that is not wanted and not there costs no call.
TRACES = {
    "runtime": ("/opt/gpuops",),
    "spank_plugin": (str(_spank.PLUGIN),),
    "enroot": ("/etc/gpuops/enroot.json",),
    "pyxis": ("/usr/local/lib/gpuops/spank_pyxis.so",),
    "firewall": ("/etc/gpuops/firewall.nft",),
    "job_hooks": ("/etc/gpuops/hooks.json",),
    "nccl_inspector": ("/etc/gpuops/nccl.json", "/usr/local/lib/gpuops/nccl-inspector"),
    "nccl_inspector_preconf": ("/usr/local/lib/gpuops/nccl-inspector",),
}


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
            "missing_programs": _files.missing_programs(parameters["programs"]),
            "nvidia": nvidia.read(),
            "tcpxo": tcpxo.read(),
            "components": [name for name, traces in TRACES.items() if any(map(os.path.lexists, traces))],
            "jobs_with_changes": _job_hooks.jobs_with_changes(),
        }
    }


def kept_on_head(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {"records": _records.load(parameters["hosts"]), "builds": _spank.stored(parameters["builds"])}
