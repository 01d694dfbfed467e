#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_join
short_description: Add our settings to a Slurm that someone else set up
description:
  - Adds one include line each to C(slurm.conf) and C(plugstack.conf), and takes them out again when there is nothing to
    include. Restarts no daemon.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
options:
  step:
    description: Check on the head, write on every host, and then reconfigure on the head.
    type: str
    required: true
    choices: [prepare, write, apply]
  location:
    description: The fact C(joined) of M(gpuops.slurm.node_facts).
    type: dict
    required: true
  included:
    description: The text to include in C(slurm.conf).
    type: str
    default: ""
  plugstack:
    description: The text to include in C(plugstack.conf).
    type: str
    default: ""
  prepared:
    description: Nodes that have our hooks. While another works, they are not switched on.
    type: list
    elements: str
    default: []
  is_head:
    description: Whether this host runs the controller.
    type: bool
    default: false
  changed:
    description: Whether any host's files have changed.
    type: bool
    default: false
  leave:
    description: Also forget where Slurm is.
    type: bool
    default: false
  records:
    description: Node records to save, by inventory name.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Join, as the role does
  ansible.builtin.import_role:
    name: gpuops.slurm.slurm_join
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import converge
from ..module_utils._slurm import join


def main() -> None:
    arguments = {
        "step": {"type": "str", "required": True, "choices": ["prepare", "write", "apply"]},
        "location": {"type": "dict", "required": True},
        "included": {"type": "str", "default": ""},
        "plugstack": {"type": "str", "default": ""},
        "prepared": {"type": "list", "elements": "str", "default": []},
        "is_head": {"type": "bool", "default": False},
        "changed": {"type": "bool", "default": False},
        "leave": {"type": "bool", "default": False},
        "records": {"type": "dict", "default": {}},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), join.converge)


if __name__ == "__main__":
    main()
