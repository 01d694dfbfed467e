"""What the job_hooks role wrote down about this node. Without it, the defaults hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import files, paths


class Settings:
    """The first block is the role's gpuops_hooks_* variables; docs/variables.md explains them."""

    gpu_count = True
    health = True
    fabric = True
    diag_before = 0
    diag_after_failure = 0
    diag_seconds: int | None = None
    dcgm_stats = True
    mps = True
    ecc_off = False
    gpu_reset = True
    full_reset = False
    cleanup = True
    grace_seconds = 5
    deadline_seconds = 20
    script_seconds = 45
    min_free_mb = 1024
    mounts: Sequence[str] = ()
    fabric_ports: Sequence[str] = ()
    ignored_xids: Sequence[int] = ()
    allowed_gpu_programs: Sequence[str] = ("/usr/bin/nv-hostengine", "/usr/lib/xorg/Xorg")
    gpu_services: Sequence[str] = (
        "dcgm-exporter",
        "nvidia-dcgm-exporter",
        "nvidia-dcgm",
        "nvidia-imex",
        "nvidia-persistenced",
    )
    resumes_per_day = 3
    record_days = 30
    record_mb = 200

    # The node's record. `gpus` is None where there is none.
    node_name: str | None = None
    gpus: Sequence[Mapping[str, Any]] | None = None
    ports: Sequence[Mapping[str, Any]] = ()
    memory_mb: int | None = None
    cpus: int | None = None  # that jobs can have
    slurm_minors: Sequence[int] = ()  # in Slurm's order, where a gres.conf of the site's decides that
    clique: str | None = None  # its NVLink domain, if that reaches beyond the node
    imex = False
    booted = False  # from an image
    promised_gpus = 0  # how many Slurm expected of such a node when it joined
    private_jobs = False  # PrivateData names jobs
    # The site's own programs for slurm.conf's Prolog, Epilog and HealthCheckProgram.
    chained: Mapping[str, Sequence[str]] = {}

    unreadable = ""  # why the role's settings are not known, which drains the node

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)

    @classmethod
    def load(cls, *, required: bool = False) -> Settings:
        path = paths.CONFIGURATION / "hooks.json"
        try:
            stored = files.load(path)
        except files.Damaged as damage:
            return cls(unreadable=str(damage), cleanup=False)
        return cls(**stored) if stored or not required else cls(unreadable=f"{path} is missing or empty", cleanup=False)
