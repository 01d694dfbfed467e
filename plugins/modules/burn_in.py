#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: burn_in
short_description: Test nodes' GPUs and fabric at length
description:
  - Runs DCGM's diagnostic, and then nccl-tests on each node and on pairs. Drains the nodes that fail, and fails with a
    line for each.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
options:
  nodes:
    description: By name in Slurm, the number of C(gpus) and their C(model).
    type: dict
    required: true
  user:
    description: Who submits the jobs.
    type: str
    default: root
  diag_level:
    description: DCGM's level; V(0) leaves it out.
    type: int
    default: 3
  nccl_test:
    description: A program of nccl-tests, as the nodes see it.
    type: str
  srun_options:
    description: For its jobs.
    type: list
    elements: str
    default: []
  size:
    description: The message size.
    type: str
    default: 8G
  node_floor:
    description: The least bus bandwidth of one node, in GB/s.
    type: int
    default: 0
  pair_floor:
    description: And of two.
    type: int
    default: 0
  tolerance_percent:
    description: How far below the median is still sound.
    type: int
    default: 10
  wait:
    description: Seconds to wait for the nodes' jobs.
    type: int
    default: 3600
  resume:
    description: Also test nodes that someone else has drained, and leave those that pass in service.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: As the role does
  ansible.builtin.import_role:
    name: gpuops.slurm.burn_in
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
passed:
  description: The nodes, as a hostlist.
  type: str
  returned: success
bandwidth:
  description: GB/s, by node or pair.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._burn_in import run
from ..module_utils._module import converge


def main() -> None:
    arguments = {
        "nodes": {"type": "dict", "required": True},
        "user": {"type": "str", "default": "root"},
        "diag_level": {"type": "int", "default": 3},
        "nccl_test": {"type": "str"},
        "srun_options": {"type": "list", "elements": "str", "default": []},
        "size": {"type": "str", "default": "8G"},
        "node_floor": {"type": "int", "default": 0},
        "pair_floor": {"type": "int", "default": 0},
        "tolerance_percent": {"type": "int", "default": 10},
        "wait": {"type": "int", "default": 3600},
        "resume": {"type": "bool", "default": False},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), run.converge, alone=False)


if __name__ == "__main__":
    main()
