#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_records
short_description: Read the last known hardware of hosts from the head
description:
  - Reads the records in C(/var/lib/gpuops/nodes), which M(gpuops.slurm.slurm_controller) writes.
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
"""

EXAMPLES = r"""
- name: Read the records of the compute nodes
  gpuops.slurm.node_records:
    hosts: "{{ groups.slurm_compute }}"
"""

RETURN = r"""
records:
  description: By inventory name, for the hosts that have a record.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _records
from ..module_utils._module import inspect


def main() -> None:
    arguments = {"hosts": {"type": "list", "elements": "str", "required": True}}
    inspect(
        AnsibleModule(argument_spec=arguments, supports_check_mode=True),
        lambda parameters: {"records": _records.load(parameters["hosts"])},
    )


if __name__ == "__main__":
    main()
