#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_records
short_description: Read what the head keeps about the cluster
description:
  - Used by the M(gpuops.slurm.plan) action.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
options:
  hosts:
    description: Inventory names.
    type: list
    elements: str
    required: true
  lease:
    description: A request for the lease that keeps two runs apart. The answer is the one in force.
    type: dict
  joined:
    description: Where someone else's Slurm is, whose configuration is then read too.
    type: dict
  versions:
    description: Also ask the controller which Slurm each node runs.
    type: bool
    default: false
  builds:
    description: Names of builds of the SPANK plugin.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Read two records
  gpuops.slurm.node_records:
    hosts: [gpu01, gpu02]
"""

RETURN = r"""
records:
  description: The last known hardware of those hosts that have a record, as JSON.
  type: str
  returned: always
builds:
  description: Those builds that are kept, in base64.
  type: dict
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _facts
from ..module_utils._module import inspect


def main() -> None:
    arguments = {
        "hosts": {"type": "list", "elements": "str", "required": True},
        "lease": {"type": "dict"},
        "joined": {"type": "dict"},
        "versions": {"type": "bool", "default": False},
        "builds": {"type": "list", "elements": "str", "default": []},
    }
    inspect(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _facts.kept_on_head)


if __name__ == "__main__":
    main()
