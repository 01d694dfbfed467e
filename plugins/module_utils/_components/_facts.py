"""What the planner needs to know of one host, and of the head."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any, TypedDict

from .._shared import placement
from .._shared.errors import Failure
from .._system import _files, _hardware, _lock, _platform, _systemd
from .._system._host import STATE_DIRECTORY
from .._system._packages import manager
from . import _backup, _job_hooks, _records, _role_settings, _rollout, _spank, _time_sync, _topology
from ._accounting import groups
from ._nvidia import facts as nvidia
from ._slurm import client, foreign, shared_state
from ._tcpxo import hardware as tcpxo

DAEMONS = ("slurmctld", "slurmd", "sackd")


class Questions(TypedDict):
    slurm_packages: list[str]  # whose installed versions to report
    slurm_candidates: list[str]  # whose versions to look up, if none of those is installed
    find_slurm: dict[str, str | None] | None  # look for a Slurm of the site's, with these hints
    placement: bool  # ask the fabric
    programs: list[str]  # that must be executable
    traces: dict[str, list[str]]  # by component, the paths that show that it is installed


class Facts(_platform.Platform, _hardware.Hardware):
    slurm_installed: dict[str, str]
    slurm_candidate: str | None
    slurmd_active: bool
    controller_active: bool
    slurm_is_ours: bool  # site has set up one of its daemons
    joined: foreign.Location | None
    missing_programs: list[str]
    nvidia: nvidia.Facts
    tcpxo: tcpxo.Facts | None
    ids: dict[str, int]
    rolled: str  # the rolling update that it has had
    time: float
    sites_time_service: bool
    components: list[str]
    role_settings: _role_settings.Stored
    jobs_with_changes: list[str]
    has_account_groups: bool
    placement: placement.Placement
    adapters: list[str]


def _controller_runs() -> bool:
    return _systemd.state("slurmctld.service").active


def gather(asked: Questions) -> Facts:
    installed = manager.installed_versions(asked["slurm_packages"])
    candidates = (manager.candidate_version(name) for name in asked["slurm_candidates"] if not installed)
    hardware, of_nvidia = _hardware.read(), nvidia.read()
    return {
        **_platform.read(),
        **hardware,
        "adapters": sorted({_files.value(path) for path in Path("/sys/class/infiniband").glob("*/board_id")}),
        "placement": _topology.discover(hardware, of_nvidia) if asked["placement"] else _topology.NOWHERE,
        "slurm_installed": installed,
        "slurm_candidate": next(filter(None, candidates), None),
        "slurmd_active": _systemd.state("slurmd.service").active,
        "controller_active": _controller_runs(),
        "slurm_is_ours": any(os.path.exists(f"/etc/systemd/system/{name}.service.d/gpuops.conf") for name in DAEMONS),
        "joined": None if asked["find_slurm"] is None else foreign.locate(asked["find_slurm"]),
        "missing_programs": _files.missing_programs(asked["programs"]),
        "nvidia": of_nvidia,
        "tcpxo": tcpxo.read(),
        "ids": {name: ids[0] for name in ("slurm", "munge") if (ids := _files.ids(name))},
        "rolled": _rollout.finished(),
        "time": time.time(),
        "sites_time_service": _time_sync.sites_service_works(),
        "components": [name for name, traces in asked["traces"].items() if any(map(os.path.lexists, traces))],
        "role_settings": _role_settings.load(),
        "jobs_with_changes": _job_hooks.jobs_with_changes(),
        "has_account_groups": groups.SETTINGS.exists(),
    }


class HeadQuestions(TypedDict):
    hosts: list[str]
    builds: list[str]
    versions: bool  # ask the controller which Slurm each node runs
    joined: foreign.Location | None
    lease: dict[str, Any] | None  # a request for it
    shared: str | None  # the state directory, if there are two heads


class KeptOnHead(TypedDict):
    records: dict[str, _records.Record]
    builds: dict[str, str]
    versions: dict[str, str]
    reports: dict[str, placement.Placement]  # from booted nodes, by their names in Slurm
    has_own_topology: bool
    site: foreign.Site | None
    lease: dict[str, Any]
    has_run: bool  # site has set up its controller before


def kept_on_head(asked: HeadQuestions) -> KeptOnHead:
    joined = asked["joined"] or {}
    if joined.get("fetched"):
        raise Failure("the head fetches slurm.conf from another host; put the controller into slurm_head")
    # A head that is being rebuilt has no link to the shared records yet.
    is_new = asked["shared"] and not _records.DIRECTORY.exists()
    records = shared_state.root_in(Path(str(asked["shared"]))) / "nodes" if is_new else _records.DIRECTORY
    asks_slurm = asked["versions"] and _controller_runs()
    return {
        "records": _records.load(asked["hosts"], records),
        "reports": client.placements() if asks_slurm else {},
        "has_own_topology": _topology.site_has_its_own(),
        "builds": _spank.stored(asked["builds"]),
        "versions": client.versions() if asks_slurm else {},
        "site": foreign.configuration(joined) if joined.get("version") else None,
        "lease": _lock.take(asked["lease"]) if asked["lease"] else {},
        "has_run": (STATE_DIRECTORY / "slurm-last-good.json").exists() or _backup.PENDING.exists(),
    }
