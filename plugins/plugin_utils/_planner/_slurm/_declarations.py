"""Merges the Slurm settings that the components declare with the site's own. CONTRIBUTING.md has the format."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from string import Template
from typing import Any

from ....module_utils._components._accounting import limits
from ....module_utils._components._slurm import release as releases
from ....module_utils._components._slurm.release import Release
from ....module_utils._shared.errors import Failure
from ..._model import _components
from ..._model._settings import Settings
from ..._model._slurm_values import Values, as_text
from ..._software import _tcpxo

Declaration = Mapping[str, Any]


@functools.cache
def load() -> list[Declaration]:
    """The controller's come first, so that slurm.conf opens with the basics."""
    components = sorted(_components.declared().values(), key=lambda component: component.name != "slurm_controller")
    return [{"when": its.name, **item, "role": its.name} for its in components for item in its.slurm]


def with_derived(settings: Settings, head_address: str = "head") -> Settings:
    """Adds the values that declarations may name besides the settings."""
    # Enforcing turns away every user without an account, so it waits until there are some.
    enforced = any(user["state"] == "present" for user in settings.accounting_users)
    enforced |= any(account["groups"] and account["state"] == "present" for account in settings.accounting_accounts)
    preempts = any(map(limits.preempted_by, settings.accounting_qos))
    return settings.replace(
        {
            "head_address": head_address,
            "accounting_enforce": "limits,qos" if enforced else None,
            "preempt_type": "preempt/qos" if preempts else None,
            "preempt_mode": "REQUEUE" if preempts else None,
            "tcpxo_prolog_seconds": settings.tcpxo_ready_seconds + _tcpxo.PROLOG_MARGIN_SECONDS,
        }
    )


def merge(declarations: Iterable[Declaration], file: str, settings: Settings, oldest: Release) -> Values:
    """The settings of slurm.conf or cgroup.conf."""
    variable = file.replace(".", "_")
    active = [item for item in declarations if item["file"] == file and _applies(item, settings, oldest)]
    values = Values()
    for declaration in active:
        _add(values, declaration, "defaults", settings, "another component")
    values.update(getattr(settings, variable), f"gpuops_{variable}")
    for declaration in active:
        values.update(dict.fromkeys(declaration.get("chains", ())))
        _add(values, declaration, "required", settings, f"gpuops_{variable} or another component")
        for key, declared in declaration.get("at_least", {}).items():
            if key in values:
                values.update({key: max(values.number(key), int(_filled(declared, settings)))})
    return values


def plugstack_lines(declarations: Iterable[Declaration], settings: Settings, oldest: Release) -> list[str]:
    active = [item for item in declarations if item["file"] == "plugstack.conf" and _applies(item, settings, oldest)]
    words: dict[str, list[str]] = {}
    for declaration in sorted(active, key=lambda item: item["position"]):
        need, plugin, *arguments = _filled(declaration["line"], settings)
        words.setdefault(plugin, [need, plugin]).extend(arguments)
    return [" ".join(line) for line in words.values()]


def _applies(declaration: Declaration, settings: Settings, oldest: Release) -> bool:
    new_enough = "since" not in declaration or oldest >= releases.of(declaration["since"])
    return new_enough and _components.wanted(settings)[declaration["when"]]


def _add(values: Values, declaration: Declaration, kind: str, settings: Settings, rival: str) -> None:
    for key, declared in declaration.get(kind, {}).items():
        if _is_unset(declared, settings):
            continue
        value = _filled(declared, settings)
        if isinstance(value, list):
            values.unite(key, value)
        elif values.get(key) in (None, text := as_text(key, value, declaration["role"])):
            values.update({key: value})
        else:
            raise Failure(
                f"the role {declaration['role']} needs {key}={text}, but {rival} sets it to {values.get(key)}"
            )


def _is_unset(value: Any, settings: Settings) -> bool:
    return isinstance(value, str) and any(getattr(settings, name) is None for name in re.findall(r"\$(\w+)", value))


def _filled(value: Any, settings: Settings) -> Any:
    if isinstance(value, list):
        return [_filled(item, settings) for item in value if not _is_unset(item, settings)]
    return Template(value).substitute(vars(settings)) if isinstance(value, str) else value
