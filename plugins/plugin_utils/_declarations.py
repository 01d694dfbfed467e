"""Merges what the components declare in roles/*/vars/slurm.yml with the site's own settings.

A declaration is an item of the file's one list:

    when:     the component that must be wanted (optional)
    since:    a release that every host must have reached (optional)
    file:     slurm.conf, cgroup.conf or plugstack.conf
    defaults: settings that the site may replace or remove
    required: settings that the component cannot do without. Lists are united; other values must agree.
    chains:   required keys that name a program. The site's own value is not refused, but run by ours.
    at_least: numbers that are raised to this, if they are set to less
    line:     for plugstack.conf, the words of its line. Several declarations for one plugin make one line.
    position: for plugstack.conf; plugins run in rising order.

In values, $name stands for the cluster-wide setting gpuops_name. A list item with an unset one is left out.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from string import Template
from typing import Any

from ..module_utils._errors import Failure
from ..module_utils._slurm import release as releases
from ..module_utils._slurm.release import Release
from . import _components
from ._paths import ROLES, load_yaml
from ._settings import Settings
from ._slurm_values import Values, as_text

Declaration = Mapping[str, Any]


@functools.cache
def load() -> list[Declaration]:
    """The controller's come first, so that slurm.conf opens with the basics."""
    paths = sorted(ROLES.glob("*/vars/slurm.yml"), key=lambda path: (path.parts[-3] != "slurm_controller", path))
    return [{**item, "role": path.parts[-3]} for path in paths for items in load_yaml(path).values() for item in items]


def merge(declarations: Iterable[Declaration], file: str, settings: Settings, oldest: Release) -> Values:
    """The settings of slurm.conf or cgroup.conf."""
    variable = file.replace(".", "_")
    active = [item for item in declarations if item["file"] == file and _applies(item, settings, oldest)]
    values = Values()
    for declaration in active:
        _add(values, declaration, "defaults", settings, "another component")
    values.update(settings[variable], f"gpuops_{variable}")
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
    return new_enough and ("when" not in declaration or _components.wanted(settings)[declaration["when"]])


def _add(values: Values, declaration: Declaration, kind: str, settings: Settings, rival: str) -> None:
    for key, declared in declaration.get(kind, {}).items():
        value = _filled(declared, settings)
        if isinstance(value, list):
            values.unite(key, value)
        elif values.get(key) in (None, text := as_text(key, value, declaration["role"])):
            values.update({key: value})
        else:
            raise Failure(
                f"the role {declaration['role']} needs {key}={text}, but {rival} sets it to {values.get(key)}"
            )


def _filled(value: Any, settings: Settings) -> Any:
    if isinstance(value, list):
        unset = (item for item in value if any(settings[name] is None for name in re.findall(r"\$(\w+)", item)))
        left_out = set(unset)
        return [_filled(item, settings) for item in value if item not in left_out]
    return Template(value).substitute(settings) if isinstance(value, str) else value
