"""The components as roles/*/component.yml declares them, and which of them a host's settings ask for."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _settings
from ._paths import ROLES, load_yaml
from ._settings import Settings


@dataclass(frozen=True)
class Component:
    """CONTRIBUTING.md explains each key."""

    name: str
    hosts: list[str] = field(default_factory=lambda: ["slurm"])
    runs_on: str = ""
    only_if: str = ""
    needs_groups: bool = False
    image: str = ""
    state: str = ""
    feature: str = ""
    needs: list[str] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    sources: str = ""
    needs_sources: bool = False
    files: list[dict[str, Any]] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    slurm: list[dict[str, Any]] = field(default_factory=list)
    changes_slurm: bool = False
    scrape: dict[str, Any] = field(default_factory=dict)
    traces: list[str] = field(default_factory=list)
    removed_after_slurm: bool = False
    module: dict[str, str] = field(default_factory=dict)


@functools.cache
def declared() -> dict[str, Component]:
    found = {}
    for role in sorted(path.name for path in ROLES.iterdir()):
        path, state = ROLES / role / "component.yml", f"{role}_state"
        usual = {"feature": role, "state": state if state in _settings.of_role(role) else ""}
        found[role] = Component(role, **{**usual, **(load_yaml(path) if path.exists() else {})})
    return found


def is_on(component: Component, settings: Settings) -> bool:
    """By its own settings. A state without a default is on where we manage Slurm, and off where we only join it."""
    state = getattr(settings, component.state) if component.state else "present"
    has_sources = not component.needs_sources or bool(getattr(settings, component.sources))
    return has_sources and (settings.manage_slurm if state is None else state == "present")


def wanted(settings: Settings) -> dict[str, bool]:
    """By role, and for the features that depend on several settings."""
    found = {name: is_on(component, settings) for name, component in declared().items()}
    # The keys of gpuops_users or a directory open every compute node, and with it other jobs' GPUs.
    found["pam_adopt"] &= settings.pam_adopt_state is not None or bool(settings.users) or found["sssd"]
    found["repair"] &= found["job_hooks"]
    found["common"] &= settings.manage_slurm  # it edits /etc/hosts
    # Applied by itself, PreConf may come before the library.
    may_wait = settings.alone and settings.nccl_inspector_state == "present"
    found["nccl_inspector_preconf"] &= found["nccl_inspector"] or may_wait
    flight = settings.flight_recorder_state
    found["flight_recorder"] = found["job_hooks"] if flight is None else flight == "present"
    found["nccl_dumps"] = found["nccl_inspector"] or found["nccl_inspector_preconf"] or found["flight_recorder"]
    found["spank_plugin"] = settings.alone or any(
        found[name] for name in ("job_hooks", "nccl_inspector_preconf", "flight_recorder")
    )
    # A site with its own Prometheus takes only the exporters, and the target and rule files.
    found["prometheus_server"] = found["prometheus"] and not settings.prometheus_url
    for name in ("alertmanager", "grafana"):
        found[name] &= found["prometheus_server"]
    return found


def direct_prerequisites(name: str, settings: Settings) -> list[str]:
    component = declared()[name]
    in_container = name == "dcgm_exporter" and settings.dcgm_exporter_method == "container"
    return [*component.needs, *component.uses, *["container_engine"] * in_container]


def with_prerequisites(name: str, settings: Settings) -> list[str]:
    """Each comes after those that it needs."""
    earlier = (role for other in direct_prerequisites(name, settings) for role in with_prerequisites(other, settings))
    return [*dict.fromkeys(earlier), name]


def changes_slurm(name: str, settings: Settings) -> bool:
    """Whether Slurm's files must be brought up to date after this role."""
    return any(declared()[role].slurm or declared()[role].changes_slurm for role in with_prerequisites(name, settings))


def removed_after_slurm(settings: Settings, present: Mapping[str, bool]) -> list[Component]:
    """Each comes before those that it needs."""
    ordered = dict.fromkeys(role for name in declared() for role in with_prerequisites(name, settings))
    components = (declared()[name] for name in reversed(ordered))
    return [component for component in components if component.removed_after_slurm and not present[component.feature]]


def limited_to(roles: list[str], settings: Settings) -> Settings:
    """For a host without our inventory groups, which has only the components that it was given."""
    others = (name for role in declared().keys() - set(roles) for name in _settings.of_role(role))
    off = {name: "absent" for name in others if name.endswith("_state")}
    states = filter(None, (declared()[role].state for role in roles))
    on = {name: "present" for name in states if getattr(settings, name) is None}
    return settings.replace({**off, **on, "manage_slurm": False, "alone": True})
