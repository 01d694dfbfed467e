"""The cluster as the inventory describes it."""

from __future__ import annotations

import difflib
import functools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from ...module_utils._shared.errors import Failure
from ._settings import Settings

HEAD, COMPUTE, LOGIN, MONITORING = "slurm_head", "slurm_compute", "slurm_login", "monitoring"
BOOTED = "slurm_booted"
SSH_ADDRESS = "ansible_host"
Groups = Mapping[str, list[str]]


def head_of(groups: Groups, absent: str | None = None) -> str | None:
    """The host that a run works through, which has the records, the key and the lock. `absent` did not answer."""
    return next((host for host in groups.get(HEAD, ()) if host != absent), None)


@dataclass(frozen=True)
class Inventory:
    groups: Groups  # slurm_compute has the booted nodes too
    settings: Mapping[str, Settings]  # of every host in our groups
    ssh_addresses: Mapping[str, str]
    booted: Mapping[str, str]  # and the node that each is like
    absent_head: str | None = None

    @property
    def head(self) -> str:
        return str(head_of(self.groups, self.absent_head))

    @property
    def heads(self) -> list[str]:
        return self.groups[HEAD]

    @property
    def first_head(self) -> str:
        """It has the duties that do not move, whether or not it answers."""
        return str(head_of(self.groups))

    @property
    def monitoring_host(self) -> str:
        return next(iter(self.groups.get(MONITORING, [])), self.first_head)

    @functools.cached_property
    def slurm_hosts(self) -> set[str]:
        return {host for group in (HEAD, COMPUTE, LOGIN) for host in self.groups.get(group, [])}

    @property
    def shared(self) -> Settings:
        """For the cluster-wide settings, which are known to be the same on all hosts."""
        return self.settings[self.head]

    def without(self, hosts: Collection[str]) -> Inventory:
        groups = {name: [host for host in members if host not in hosts] for name, members in self.groups.items()}
        settings = {host: own for host, own in self.settings.items() if host not in hosts}
        return replace(self, groups=groups, settings=settings)

    def members(self, groups: Iterable[str], where: str) -> set[str]:
        for group in groups:
            if group not in self.groups:
                raise Failure(
                    f"{where} names the group {group}, which is not in the inventory{hint(group, self.groups)}"
                )
        return {host for group in groups for host in self.groups[group]}


def hint(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.8)
    return f" (the inventory has {close[0]})" if close else ""
