"""Gets the inventory from Ansible, once in a run, and quickly for thousands of hosts."""

from __future__ import annotations

import pickle
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.vars import plugins as vars_plugins

from . import _inventory, _settings
from ._inventory import BOOTED, SSH_ADDRESS, Inventory, Variables

# The run's own directory, which Ansible removes at its end.
SCRATCH = Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]
KEPT = SCRATCH / "gpuops-inventory"
TEMPLATE = re.compile(r"\{[{%#]")
# A template with one of these words may give each host another value.
PER_HOST = re.compile(r"inventory_hostname\w*|ansible_\w+|hostvars|vars|template|pipe|lines|random\w*|shuffle")


def read(task_variables: Mapping[str, Any], *, whole_cluster: bool) -> Inventory:
    groups = task_variables["groups"]
    in_run = set(task_variables["ansible_play_hosts_all"]) - set(groups.get(BOOTED, ()))
    inventory = _inventory.read(
        groups, Hosts(task_variables["hostvars"], in_run).variables, whole_cluster=whole_cluster
    )
    distinct = {id(settings): settings for settings in inventory.settings.values()}
    public = {key: _settings.without_secrets(settings) for key, settings in distinct.items()}
    kept = replace(inventory, settings={host: public[id(own)] for host, own in inventory.settings.items()})
    KEPT.write_bytes(pickle.dumps(kept))
    return kept


def last_read(task_variables: Mapping[str, Any], *, whole_cluster: bool) -> Inventory:
    return pickle.loads(KEPT.read_bytes()) if KEPT.exists() else read(task_variables, whole_cluster=whole_cluster)


class Hosts:
    """Ansible takes milliseconds to work out one host's variables, which adds up for those outside the run.

    Hosts in the same groups differ only in the variables set on the host itself, so Ansible is asked about just one.
    """

    def __init__(self, hostvars: Any, in_run: set[str]) -> None:
        self._hostvars, self._in_run = hostvars, in_run
        self._of_groups: dict[tuple[Any, ...], Variables | None] = {}

    def variables(self, name: str) -> Variables:
        """Those that concern us."""
        if name in self._in_run:  # it may have facts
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
