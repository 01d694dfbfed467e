# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: planned
short_description: Read a part of the cluster's plan
description:
  - Needs the playbook C(preflight), or one of our roles, earlier in the run.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
options:
  _terms:
    description:
      - V(node) is this host's own C(name) in Slurm, C(address), number of C(gpus), C(ports) and C(hooks) settings.
      - V(head), V(monitoring_host) and V(dump_keeper) are the hosts with those duties. V(nfs_servers) and
        V(spank_builders) are lists of hosts.
      - Of two heads, V(head) is the first that answers, V(other_head) is the other, and V(first_head) never changes.
      - The others are about all hosts, so use them only with C(run_once). They are V(files), V(node_names), V(records),
        V(changed_records), V(witnesses), V(losses) and V(tcpxo_plugins).
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Show each host's name in Slurm
  ansible.builtin.debug:
    msg: "{{ lookup('gpuops.slurm.planned', 'node').name }}"
"""

RETURN = r"""
_raw:
  description: The part.
  type: raw
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._shared.errors import Failure
from ..plugin_utils._ansible._action import STORE
from ..plugin_utils._model._inventory import head_of
from ..plugin_utils._planner._types import Plan
from ..plugin_utils._steps import _heads

HEADS: dict[str, Callable[[Any, Any], str | None]] = {
    "head": _heads.acting,
    "other_head": _heads.other,
    "first_head": lambda _, groups: head_of(groups),
}
PARTS: dict[str, Callable[[Plan], Any]] = {
    "nfs_servers": lambda plan: plan.shares.servers,
    "spank_builders": lambda plan: plan.spank.builders,
    "files": lambda plan: asdict(plan.files),
    "node_names": lambda plan: plan.node_names,
    "records": lambda plan: plan.records,
    "changed_records": lambda plan: plan.changed_records,
    "witnesses": lambda plan: plan.witnesses,
    "losses": lambda plan: plan.losses,
    "tcpxo_plugins": lambda plan: plan.tcpxo_plugins,
}


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[Any]:
        try:
            return [
                _part(str(term), str(variables.get("inventory_hostname", "")), variables["groups"]) for term in terms
            ]
        except Failure as failure:
            raise AnsibleLookupError(str(failure)) from failure


def _part(name: str, host: str, groups: Any) -> Any:
    """A host stands in for a duty that no host has, as in an image."""
    survey = STORE.survey(host)
    if name in HEADS:
        return host if survey and survey.settings.alone else HEADS[name](STORE, groups) or host
    plan = STORE.plan(survey)
    if name in ("monitoring_host", "dump_keeper"):
        return (plan.monitoring.host if name == "monitoring_host" else not plan.alone and plan.dump_keeper) or host
    if name == "node" and survey:
        return asdict(STORE.node(survey))
    if name not in PARTS:
        raise Failure(f"the plan has no part {name!r:.60} for {host}; see ansible-doc -t lookup gpuops.slurm.planned")
    return PARTS[name](plan)
