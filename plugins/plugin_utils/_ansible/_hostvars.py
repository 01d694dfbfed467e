"""Gets our variables from Ansible: a task's own, and quickly those of thousands of other hosts."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import context
from ansible.utils.vars import load_extra_vars
from ansible.vars import plugins as vars_plugins

from .._model import _settings
from .._model._inventory import BOOTED, SSH_ADDRESS
from .._model._paths import COLLECTION
from ._versions import IS_TESTED

Variables = Mapping[str, Any]
TEMPLATE = re.compile(r"\{[{%#]")
# A template with one of these words may give each host another value.
PER_HOST = re.compile(r"inventory_hostname\w*|ansible_\w+|hostvars|vars|template|pipe|lines|random\w*|shuffle")


def _wrapper_directory() -> str | None:
    """That of the site's playbook, if it has variables beside it."""
    playbooks = [Path(name).absolute().parent for name in context.CLIARGS.get("args") or () if Path(name).is_file()]
    has_variables = len(playbooks) == 1 and any((playbooks[0] / name).is_dir() for name in ("group_vars", "host_vars"))
    return str(playbooks[0]) if has_variables else None


WRAPPER_DIRECTORY = _wrapper_directory()


class TaskVariables:
    def __init__(self, task_variables: Variables, templar: Any, loader: Any) -> None:
        self._all, self._templar, self._loader = task_variables, templar, loader
        self._host = task_variables["inventory_hostname"]

    @functools.cached_property
    def overrides(self) -> dict[str, Any]:
        inventory = _ours(self._all["hostvars"].raw_get(self._host))
        usual = {**{name: spec.get("default") for name, spec in _settings.specs().items()}, **inventory}
        live = {name: value for name, value in _ours(self._all).items() if name != SSH_ADDRESS}
        return {
            name: self._templar.template(value)
            for name, value in live.items()
            if name not in usual or value != usual[name]
        }

    @functools.cached_property
    def extra(self) -> set[str]:
        return set(load_extra_vars(self._loader))

    def own(self) -> dict[str, Any]:
        if self._is_wrapped:
            return {**self.of_host(self._host), **self.overrides}
        return {name: self._templar.template(value) for name, value in _ours(self._all).items()}

    def of_host(self, name: str) -> Variables:
        return self._hosts.variables(name)

    @functools.cached_property
    def _is_wrapped(self) -> bool:
        return bool(WRAPPER_DIRECTORY) and Path(self._loader.get_basedir()).resolve().is_relative_to(COLLECTION)

    @functools.cached_property
    def _hosts(self) -> Hosts:
        # For a playbook that is imported, Ansible looks for group_vars beside that one, and so would miss the site's.
        if self._is_wrapped:
            _ = self.overrides
            self._loader.set_basedir(WRAPPER_DIRECTORY)
        in_run = set(self._all["ansible_play_hosts_all"]) - set(self._all["groups"].get(BOOTED, ()))
        return Hosts(self._all["hostvars"], in_run)


class Hosts:
    """Ansible takes milliseconds to work out one host's variables, which adds up for those outside the run.

    Hosts in the same groups differ only in the variables set on the host itself, so Ansible is asked about just one.
    """

    def __init__(self, hostvars: Any, in_run: set[str]) -> None:
        self._hostvars, self._in_run = hostvars, in_run
        self._of_groups: dict[tuple[Any, ...], Variables | None] = {}

    def variables(self, name: str) -> Variables:
        """Those that concern us."""
        if name in self._in_run or not IS_TESTED:  # one in the run may have facts
            return self._asked(name)
        host = self._hostvars._inventory.get_host(name)
        own = self._own(host)
        ours = _ours(own)
        overridden = ours.keys() & self._hostvars._variable_manager.extra_vars.keys()
        if overridden or any(_templates(ours)) or any(isinstance(value, Mapping) for value in ours.values()):
            return self._asked(name)
        kind = frozenset(group.name for group in host.get_groups()), frozenset(own), own.pop("inventory_dir", None)
        if kind not in self._of_groups:
            raw = self._hostvars.raw_get(name)
            differs = any(word in own or PER_HOST.fullmatch(word) for word in _words(_ours(raw), raw, set()))
            self._of_groups[kind] = None if differs else self._asked(name)
        shared = self._of_groups[kind]
        return self._asked(name) if shared is None else {**shared, **ours}

    def _asked(self, name: str) -> Variables:
        found = _ours(self._hostvars.raw_get(name))
        templated = [key for key, value in found.items() if any(_templates(value))]
        final = self._hostvars[name] if templated else {}
        return {**found, **{key: final[key] for key in templated}}

    def _own(self, host: Any) -> dict[str, Any]:
        """From its line in the inventory, and from host_vars beside the inventory or the playbook."""
        loader, own = self._hostvars._loader, dict(host.vars)
        own.update(
            vars_plugins.get_vars_from_inventory_sources(loader, self._hostvars._inventory._sources, [host], "task")
        )
        own.update(vars_plugins.get_vars_from_path(loader, loader.get_basedir(), [host], "task"))
        return own


def _ours(variables: Variables) -> dict[str, Any]:
    return {name: variables[name] for name in variables if name == SSH_ADDRESS or _settings.concerns_us(name)}


def _templates(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, (Mapping, list, tuple)) and depth <= _settings.MAX_DEPTH:
        for item in (*value, *value.values()) if isinstance(value, Mapping) else value:
            yield from _templates(item, depth + 1)
    elif not isinstance(value, (Mapping, list, tuple)) and TEMPLATE.search(text := str(value)):
        yield text


def _words(value: Any, variables: Variables, seen: set[str]) -> set[str]:
    """Those in a value's templates, and in the templates of the variables that these name."""
    for text in _templates(value):
        for word in set(re.findall(r"(?<![\w.])\w+|(?<=builtin\.)\w+", text)) - seen:
            seen.add(word)
            if word in variables and word not in ("groups", "hostvars", "vars"):
                _words(variables[word], variables, seen)
    return seen
