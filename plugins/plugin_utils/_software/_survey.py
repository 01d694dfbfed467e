"""What one host is, and which software suits it."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils._components._facts import Facts, Questions
from ...module_utils._components._slurm import release as releases
from ...module_utils._components._slurm.foreign import Location
from ...module_utils._components._slurm.install import Installation
from ...module_utils._system._package_manager import Repository
from .._model import _components, _systems
from .._model._settings import Settings
from . import _nvidia

# slurm.conf keys that name a program on the compute nodes. If it is missing, the first job drains the node.
NODE_PROGRAMS = ("prolog", "epilog", "taskprolog", "taskepilog", "healthcheckprogram", "unkillablestepprogram")


@dataclass(frozen=True)
class Slurm:
    """The Slurm that a host has, or will get."""

    version: str  # empty if none is installed and none is on offer
    packages: dict[str, str]  # by part, such as client or slurmd
    other_packages: list[str]  # that are installed, of another packaging
    pinned: str | None
    repository: Repository | None

    @property
    def base(self) -> str:
        return self.packages["base"]

    @property
    def release(self) -> str:
        match = re.match(r"\d+\.\d+", self.version)
        return match[0] if match else ""

    @property
    def login_daemon(self) -> str:
        return "sackd" if self.release and releases.of(self.version) >= releases.FIRST_WITH_SACKD else "slurmd"

    def installation(self, *parts: str) -> Installation:
        """Missing packages join the release that is there. A pinned version also fixes the patch level."""
        packages = [self.packages[part] for part in parts]
        return Installation(packages=packages, version=self.pinned or self.release, repository=self.repository)

    def with_daemon(self, daemon: str) -> Installation:
        return self.installation("base", "client", daemon)


@dataclass(frozen=True)
class Application:
    """One use of a role or a module in a site's own play."""

    role: str
    key: str  # the same on all hosts of the play
    overrides: dict[str, Any]  # the settings that come from the play or the task, and not from the inventory
    recalled: dict[str, Any]  # those that this host keeps from its other roles
    components: list[str]  # that the host has afterwards, if it is outside our inventory groups


@dataclass(frozen=True)
class Survey:
    host: str
    settings: Settings
    facts: Facts
    clock: tuple[float, float]  # how far it is ahead of the Ansible machine's: at least, and at most
    kinds: frozenset[str]  # of all, slurm, head, compute, login, gpu and tcpxo
    application: Application | None = None

    def with_settings(self, changes: dict[str, Any]) -> Survey:
        return replace(self, settings=self.settings.replace(changes)) if changes else self

    @property
    def system(self) -> _systems.System:
        """Only for a host that has passed `check_system`."""
        return _systems.supported()[self.facts["os"]]

    @property
    def joined(self) -> Location | None:
        """Where the site's own Slurm is, if we do not manage it."""
        return None if self.settings.manage_slurm else self.facts["joined"]

    @functools.cached_property
    def wanted(self) -> dict[str, bool]:
        return _components.wanted(self.settings)

    @functools.cached_property
    def nvidia(self) -> _nvidia.Stack:
        return _nvidia.stack(self.settings, self.facts["nvidia"], self.system, self.facts["architecture"])

    @functools.cached_property
    def slurm(self) -> Slurm:
        settings, installed = self.settings, self.facts["slurm_installed"]
        packages = self.system.slurm[settings.slurm_packages]
        joined = self.joined.get("version") if self.joined else None
        version = joined or installed.get(packages["base"]) or settings.slurm_version or self.facts["slurm_candidate"]
        source = settings.slurm_repository
        return Slurm(
            version=version or "",
            packages=packages,
            other_packages=[name for name in installed if name != packages["base"]],
            pinned=settings.slurm_version,
            repository=Repository(
                url=source["url"], suite=source["suite"], components=source["components"], key=source["key"]
            )
            if source
            else None,
        )


def questions(settings: Settings, *, find_slurm: bool, may_install_slurm: bool) -> Questions:
    packagings = [system.slurm for system in _systems.supported().values()]
    programs = [value for key, value in settings.slurm_conf.items() if key.lower() in NODE_PROGRAMS]
    # A pinned version needs no looking up, and its repository may not be set up yet.
    looks_up = may_install_slurm and not settings.slurm_version
    return Questions(
        slurm_packages=sorted({names["base"] for slurm in packagings for names in slurm.values()}),
        slurm_candidates=sorted({slurm[settings.slurm_packages]["base"] for slurm in packagings if looks_up}),
        find_slurm={"prefix": settings.slurm_prefix, "conf": settings.slurm_conf_path} if find_slurm else None,
        placement=settings.manage_slurm and settings.topology_state == "present",
        programs=[path for path in programs if isinstance(path, str) and path.startswith("/")],
        traces={name: component.traces for name, component in _components.declared().items() if component.traces},
    )
