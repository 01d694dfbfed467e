"""Turns a host's gpuops_* variables into typed settings, by the roles' argument specs.

Ansible's own check of those specs neither converts values nor notices a misspelt name.
"""

from __future__ import annotations

import difflib
import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

import yaml

from ...module_utils._shared.errors import Failure
from ._paths import ROLES, load_yaml
from ._problems import Problems
from ._variables import Variables

Spec = Mapping[str, Any]

PREFIX = "gpuops_"
# What the preflight role registers.
RESULTS = ("gpuops", "gpuops_cluster")
MAX_DEPTH = 8
MAX_TEXT = 65536

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


class Settings(Variables):
    """One host's variables, named without the prefix. `vars()` gives them as a mapping."""

    alone = False  # a role is applied to this host without our inventory groups

    def __init__(self, values: Mapping[str, Any]) -> None:
        vars(self).update(values)

    def replace(self, changes: Mapping[str, Any]) -> Settings:
        return Settings({**vars(self), **changes})

    def without_secrets(self) -> Settings:
        return self.replace({name: default(name) for name in secrets()})


@functools.cache
def _by_role() -> dict[str, Spec]:
    paths = sorted(ROLES.glob("*/meta/argument_specs.yml"))
    return {path.parts[-3]: load_yaml(path)["argument_specs"]["main"].get("options") or {} for path in paths}


@functools.cache
def specs() -> dict[str, Spec]:
    return {name: spec for options in _by_role().values() for name, spec in options.items() if name.startswith(PREFIX)}


def default(name: str) -> Any:
    return specs()[PREFIX + name].get("default")


@functools.cache
def of_role(role: str) -> list[str]:
    """The settings that a role's argument spec declares."""
    return [name.removeprefix(PREFIX) for name in _by_role().get(role, ()) if name.startswith(PREFIX)]


@functools.cache
def marked(mark: str) -> list[str]:
    """The settings whose spec has this key in its `context`: cluster_wide, or one_run."""
    return [name.removeprefix(PREFIX) for name, spec in specs().items() if spec.get("context", {}).get(mark)]


@functools.cache
def secrets() -> list[str]:
    return [name.removeprefix(PREFIX) for name, spec in specs().items() if spec.get("no_log")]


def as_variables(values: Mapping[str, Any]) -> dict[str, Any]:
    return {PREFIX + name: value for name, value in values.items()}


def read(variables: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """A host's settings, and what is wrong with its variables."""
    given = set(variables)
    problems = sorted(filter(None, map(_misspelling, given)))
    values = {}
    for name, spec in specs().items():
        value = spec.get("default")
        try:
            # An empty YAML value, or "name=" in an INI file, asks for the default.
            if name in given and (typed := variables[name]) is not None and typed != "":
                value = convert(_plain(typed, name), spec, name)
        except Failure as failure:
            problems.append(str(failure))
        values[name.removeprefix(PREFIX)] = value
    if values["leave"]:
        values.update({name: "absent" for name in values if name.endswith("_state")})
    return Settings(values), problems


def checked(variables: Mapping[str, Any]) -> Settings:
    settings, wrong = read(variables)
    problems = Problems()
    for message in wrong:
        problems.add(message)
    problems.refuse()
    return settings


def converted(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name[len(PREFIX) :]: convert(_plain(value, name), specs()[name], name) for name, value in variables.items()}


def concerns_us(name: str) -> bool:
    return name in specs() or bool(_misspelling(name))


@functools.cache
def _misspelling(name: str) -> str:
    if name in specs() or name in RESULTS or name.startswith("ansible_"):
        return ""
    ours = name.lower().startswith(PREFIX)
    close = difflib.get_close_matches(name.lower(), specs(), n=1, cutoff=0.7 if ours else 0.93)
    if close:
        return f"{name} is not a variable of this collection; did you mean {close[0]}?"
    return f"{name} is not a variable of this collection; docs/variables.md lists them" if ours else ""


def _plain(value: Any, name: str, depth: int = 0) -> Any:
    """A copy in built-in types, without Ansible's lazy containers."""
    if depth > MAX_DEPTH:
        raise Failure(f"{name} is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, Mapping):
        return {str(key): _plain(item, name, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item, name, depth + 1) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if len(text := str(value)) > MAX_TEXT:
        raise Failure(f"{name} holds a text of more than {MAX_TEXT} characters")
    return text


def convert(value: Any, spec: Spec, name: str) -> Any:
    kind = spec.get("type", "str")
    converter, expected = _TYPES[kind]
    converted = converter("off" if value is False and "off" in spec.get("choices", ()) else value)  # YAML's bare off
    if converted is None:
        raise Failure(f"{name} must be {expected}" + ("" if spec.get("no_log") else f", not {value!r:.80}"))
    if kind == "list":
        element = {**spec, "type": spec.get("elements", "str")}
        return [convert(item, element, f"each item of {name}") for item in converted]
    if spec.get("choices") and converted not in spec["choices"]:
        raise Failure(f"{name} must be one of {', '.join(map(str, spec['choices']))}, not {value!r:.80}")
    return _with_options(converted, spec["options"], name) if "options" in spec else converted


def _with_options(given: Mapping[str, Any], options: Spec, name: str) -> dict[str, Any]:
    for key in sorted(given.keys() - options.keys()):
        raise Failure(f"{name} has no key {key}; its keys are {', '.join(options)}")
    result = {}
    for key, spec in options.items():
        if given.get(key) is None and spec.get("required"):
            raise Failure(f"{name} needs the key {key}")
        result[key] = spec.get("default") if given.get(key) is None else convert(given[key], spec, f"{name}.{key}")
    return result


def _text(value: Any) -> str | None:
    return str(value) if isinstance(value, (str, int, float)) and not isinstance(value, bool) else None


def _path(value: Any) -> str | None:
    return value if isinstance(value, str) and value.startswith("/") and "\n" not in value else None


def _boolean(value: Any) -> bool | None:
    return _BOOLEANS.get(str(value).strip().lower())


def _whole_number(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"\s*[0-9]{1,15}\s*", str(value)) else None


def _decoded(value: Any) -> Any:
    """INI files and `-e name=value` deliver lists and mappings as text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            if "*" in value and any(isinstance(token, yaml.AliasToken) for token in yaml.scan(value)):
                return None
            # Like the INI file around it, the text holds only strings, and 12:00:00 stays a time.
            return _with_nulls(yaml.load(value, Loader=yaml.BaseLoader))
        except (yaml.YAMLError, RecursionError):
            return None
    return value


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    return None if value in ("null", "~", "") else value


def _list(value: Any) -> list[Any] | None:
    value = _decoded(value)
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value if isinstance(value, list) else None


def _mapping(value: Any) -> dict[str, Any] | None:
    value = _decoded(value)
    return value if isinstance(value, dict) else None


_TYPES: dict[str, tuple[Callable[[Any], Any], str]] = {
    "str": (_text, "text (in YAML, put it in quotes)"),
    "path": (_path, "an absolute path"),
    "bool": (_boolean, "true or false"),
    "int": (_whole_number, "a whole number, zero or more"),
    "list": (_list, "a list"),
    "dict": (_mapping, "a mapping such as {Key: value}"),
}
