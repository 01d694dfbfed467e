#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: users
short_description: Converge local users and their SSH keys
description:
  - An id that is taken, or differs, is refused before anything changes.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
options:
  users:
    description: The users.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: Its name.
        type: str
        required: true
      uid:
        description: The same on every host, 1000 or more.
        type: int
      gid:
        description: The primary group. By default the uid, with a group of the user's name.
        type: int
      groups:
        description: Further groups, which must exist.
        type: list
        elements: str
        default: []
      shell:
        description: The login shell.
        type: str
        default: /bin/bash
      ssh_keys:
        description: Public keys. Those that the user has added stay.
        type: list
        elements: str
        default: []
      state:
        description: V(absent) removes the user and these keys, and leaves their files.
        type: str
        choices: [present, absent]
        default: present
"""

EXAMPLES = r"""
- name: Have a user
  gpuops.slurm.users:
    users:
      - { name: user1, uid: 2001, ssh_keys: ["{{ lookup('ansible.builtin.file', 'user1.pub') }}"] }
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
from ..module_utils._people import users


def main() -> None:
    arguments = {
        "users": {
            "type": "list",
            "elements": "dict",
            "default": [],
            "options": {
                "name": {"type": "str", "required": True},
                "uid": {"type": "int"},
                "gid": {"type": "int"},
                "groups": {"type": "list", "elements": "str", "default": []},
                "shell": {"type": "str", "default": "/bin/bash"},
                "ssh_keys": {"type": "list", "elements": "str", "default": [], "no_log": False},
                "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            },
        },
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), users.converge)


if __name__ == "__main__":
    main()
