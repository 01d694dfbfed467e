"""The plan: all that the roles' steps need to know beyond their own host."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...module_utils._components._records import Record
from ...module_utils._system._hardware import Port
from .._software._survey import Survey


@dataclass(frozen=True)
class Head:
    """In an image, and for a host outside our inventory groups, only `survey` is set, and it is the host's own."""

    survey: Survey
    host: str = ""
    address: str = ""
    own_names: list[str] = field(default_factory=list)
    has_controller: bool = False  # of ours


@dataclass(frozen=True)
class Node:
    name: str
    address: str
    gpus: int | str  # a blank in an image
    ports: list[Port]
    hooks: dict[str, Any] | None  # the content of hooks.json, for a compute node


@dataclass(frozen=True)
class Monitoring:
    survey: Survey  # outside the limit, the head's facts stand in for its own
    host: str | None = None  # None until a run has reached it
    address: str | None = None
    url: str | None = None
    outside_host: str | None = None  # the site's own Prometheus, which may scrape


@dataclass(frozen=True)
class Shares:
    all: list[dict[str, Any]] = field(default_factory=list)  # the items of gpuops_nfs_shares, each with its source
    servers: list[str] = field(default_factory=list)
    clients: dict[str, str] = field(default_factory=dict)  # addresses by host


@dataclass(frozen=True)
class Files:
    """The lines of Slurm's files."""

    slurm_conf: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    partitions: list[str] = field(default_factory=list)
    cgroup_conf: list[str] = field(default_factory=list)
    gres_conf: list[str] = field(default_factory=list)
    topology_conf: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Daemons:
    """What the roles of Slurm's daemons need to know of slurm.conf."""

    conf_server: str = ""
    restart_digest: str = ""
    job_programs: list[str] = field(default_factory=list)
    user: str = ""
    state_directory: str = ""
    controller_log: str | None = None
    controller_directories: list[str] = field(default_factory=list)
    slurmd_log: str | None = None
    slurmd_directories: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Spank:
    libraries: dict[str, str] = field(default_factory=dict)  # that the head keeps, by build, in base64
    builders: list[str] = field(default_factory=list)  # a host for each build that is missing


@dataclass(frozen=True)
class Plan:
    """It has no methods or properties, because steps read it from the store field by field."""

    head: Head
    nodes: dict[str, Node]  # of the hosts that were surveyed
    monitoring: Monitoring
    addresses: list[str]  # of all hosts
    heads: dict[str, str] = field(default_factory=dict)  # their addresses. `head` is the first of them that answers
    acts_through_backup: bool = False  # since the first head does not answer
    image: bool = False
    joined: bool = False  # someone else set Slurm up
    alone: bool = False  # for one host outside our inventory groups
    verify_only: bool = False  # and site manages its Slurm, whose files are therefore left as they are
    overrides: dict[str, Any] = field(default_factory=dict)  # settings from a site's own play that hold for all hosts
    node_names: dict[str, str] = field(default_factory=dict)
    host_table: str = ""
    records: dict[str, Record] = field(default_factory=dict)
    changed_records: dict[str, Record] = field(default_factory=dict)
    forgotten: list[str] = field(default_factory=list)  # hosts whose records go
    witnesses: list[str] = field(default_factory=list)  # healthy nodes, which must still work after a change
    booted: str = ""
    losses: dict[str, list[str]] = field(default_factory=dict)
    miscabled: dict[str, list[str]] = field(default_factory=dict)
    leaf_of: dict[str, str] = field(default_factory=dict)
    skewed: list[str] = field(default_factory=list)
    targets: dict[str, str] = field(default_factory=dict)  # Prometheus's files, by name
    tcpxo_plugins: dict[str, str] = field(default_factory=dict)
    shares: Shares = field(default_factory=Shares)
    spank: Spank = field(default_factory=Spank)
    drivers_due: bool = False  # or other software, without which a survey is not complete
    dump_keeper: str = ""  # the host that makes and prunes the dump root
    files: Files = field(default_factory=Files)
    plugstack: list[str] = field(default_factory=list)
    included: list[str] = field(default_factory=list)  # what we add to the slurm.conf of a cluster that we only join
    slurm: Daemons = field(default_factory=Daemons)
    warnings: list[str] = field(default_factory=list)
