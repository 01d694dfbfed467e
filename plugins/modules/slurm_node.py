#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_node
short_description: Drain or resume Slurm nodes
description:
  - Works on any host that has Slurm's commands. A drain by someone else is neither replaced nor lifted.
  - The reason is shown after V(gpuops) and V(maintenance), by which the periodic health check knows to leave it alone.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
options:
  name:
    description: A node, a hostlist, or a list of those.
    type: raw
    required: true
  state:
    description: What they should be.
    type: str
    choices: [drained, resumed]
    required: true
  reason:
    description: Why. Only a node that was drained for this reason is resumed.
    type: str
    default: by a playbook
  wait:
    description: Seconds to wait for their jobs to end. RV(jobs) says which have not.
    type: int
    default: 0
  force:
    description: Resume whatever the reason.
    type: bool
    default: false
  missing_ok:
    description: Pass over names that Slurm does not know.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Empty a rack
  gpuops.slurm.slurm_node:
    name: gpu[01-08]
    state: drained
    reason: new cables
    wait: 3600
  register: result
  failed_when: result.jobs | length > 0
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
jobs:
  description: The jobs that are still on these nodes.
  type: list
  elements: int
  returned: success
left_alone:
  description: By node, someone else's reason.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._components._slurm import maintenance
from ..module_utils._system._commands import use_callers_slurm
from ..module_utils._system._host import Host
from ..module_utils._system._module import converge


def main() -> None:
    arguments = {
        "name": {"type": "raw", "required": True},
        "state": {"type": "str", "choices": ["drained", "resumed"], "required": True},
        "reason": {"type": "str", "default": "by a playbook"},
        "wait": {"type": "int", "default": 0},
        "force": {"type": "bool", "default": False},
        "missing_ok": {"type": "bool", "default": False},
    }
    module = AnsibleModule(argument_spec=arguments, supports_check_mode=True)
    use_callers_slurm()
    host = Host(check_mode=module.check_mode)
    converge(module, host, lambda: maintenance.converge(host, module.params), exclusive=False)


if __name__ == "__main__":
    main()
