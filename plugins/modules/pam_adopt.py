#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pam_adopt
short_description: Converge pam_slurm_adopt for SSH
description:
  - Root, whoever has run this module on the host, and O(admins) can always log in.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.slurm
options:
  rules:
    description: The PAM lines, in which V(@admins@) stands for those users.
    type: str
    required: true
  admins:
    description: Further users.
    type: list
    elements: str
    default: []
  logins:
    description: Users as whom Ansible logs in; they are remembered.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: As the role does
  ansible.builtin.import_role:
    name: gpuops.slurm.pam_adopt
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import SLURM, STATE, converge
from ..module_utils._people import pam


def main() -> None:
    arguments = {
        **STATE,
        **SLURM,
        "rules": {"type": "str", "required": True},
        "admins": {"type": "list", "elements": "str", "default": []},
        "logins": {"type": "list", "elements": "str", "default": []},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), pam.converge)


if __name__ == "__main__":
    main()
