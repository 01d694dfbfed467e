"""The supported operating systems, and what each role calls its packages and files on them."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

from ._paths import ROLES, load_yaml


@dataclass(frozen=True)
class NvidiaNames:
    """roles/preflight/vars/os/debian.yml explains each."""

    keys: list[dict[str, Any]]
    first_branch: dict[str, int]
    plain_names_from: int
    nearest: list[str]
    open_driver: str
    proprietary_driver: str
    subnet_manager: list[str]
    exporter: str
    dcgm: dict[str, list[str]]


@dataclass(frozen=True)
class System:
    name: str  # such as "ubuntu 24.04"
    family: str
    python: str
    has_sackd: bool
    slurm: dict[str, dict[str, str]]  # the package for each part of Slurm, by gpuops_slurm_packages
    nvidia: NvidiaNames

    def of_role(self, role: str) -> dict[str, Any]:
        """The role's vars/FAMILY.yml and then vars/RELEASE.yml, without the role's name before each key."""
        files = (_role_variables().get((role, name), {}) for name in (self.family, self.name.replace(" ", "-")))
        return {key.removeprefix(f"{role}_"): value for file in files for key, value in file.items()}

    def packages(self, role: str) -> list[str]:
        return list(self.of_role(role).get("packages", []))


@functools.cache
def _role_variables() -> dict[tuple[str, str], dict[str, Any]]:
    return {(path.parts[-3], path.stem): load_yaml(path) for path in ROLES.glob("*/vars/*.yml")}


@functools.cache
def supported() -> dict[str, System]:
    _role_variables()
    found = {}
    for path in sorted(ROLES.glob("preflight/vars/os/*.yml")):
        family = load_yaml(path)["preflight_os"]
        for name, own in family["releases"].items():
            nvidia = NvidiaNames(**{**family["nvidia"], **own["nvidia"]})
            found[name] = System(name, path.stem, own["python"], own["sackd"], family["slurm"], nvidia)
    return found
