#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nccl_inspector_preconf
short_description: Converge PreConf in jails and images
description:
  - Copies the host's SPANK plugin into each root, and then adds its line to the C(plugstack.conf) there. Hosts
    themselves get that file from the controller.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
options:
  roots:
    description: Other roots than C(/), such as a shared jail or an image being built.
    type: list
    elements: path
    default: []
  image:
    description: Treat C(/) as such a root too.
    type: bool
    default: false
  plugstack:
    description: Our lines. Those of other plugins stay.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Set up a jail
  gpuops.slurm.nccl_inspector_preconf:
    roots: [/mnt/jail]
    plugstack: '{{ gpuops_cluster.plugstack }}'
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _preconf
from ..module_utils._module import STATE, converge


def main() -> None:
    arguments = {
        **STATE,
        "roots": {"type": "list", "elements": "path", "default": []},
        "image": {"type": "bool", "default": False},
        "plugstack": {"type": "list", "elements": "str", "default": []},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _preconf.converge)


if __name__ == "__main__":
    main()
