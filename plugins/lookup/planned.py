# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: planned
short_description: Read a part of the cluster's plan
description:
  - For the parts that grow with the cluster, which are not in C(gpuops_cluster). Needs the playbook C(preflight).
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
options:
  _terms:
    description:
      - V(node) is this host's own C(name) in Slurm, C(address), number of C(gpus), C(ports) and C(hooks) settings.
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

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._errors import Failure
from ..plugin_utils import _parts


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[Any]:
        if "gpuops_cluster" not in variables:
            raise AnsibleLookupError("there is no plan; import the playbook gpuops.slurm.preflight first")
        try:
            directory, host = str(variables["gpuops_cluster"]["parts"]), str(variables["inventory_hostname"])
            return [_parts.read(directory, str(term), host) for term in terms]
        except Failure as failure:
            raise AnsibleLookupError(str(failure)) from failure
