#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nfs
short_description: Export or mount shared directories
description:
  - Refuses to mount over a directory that holds anything.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.packages
options:
  side:
    description: What to do on this host.
    type: str
    required: true
    choices: [server, client]
  shares:
    description: For a server, each with C(path), C(state) and C(export_options). An export that is not named stays.
    type: list
    elements: dict
    default: []
  clients:
    description: The addresses to export to, by host.
    type: dict
    default: {}
  unmounted:
    description: The hosts that have unmounted the absent shares, and so may lose them.
    type: list
    elements: str
    default: []
  mounts:
    description: For a client, each with C(path), C(state), C(hide_local) and the text of its C(unit).
    type: list
    elements: dict
    default: []
"""

EXAMPLES = r"""
- name: As the role does
  ansible.builtin.import_role:
    name: gpuops.slurm.nfs
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import PACKAGES, converge
from ..module_utils._people import nfs


def main() -> None:
    arguments = {
        **PACKAGES,
        "side": {"type": "str", "required": True, "choices": ["server", "client"]},
        "shares": {"type": "list", "elements": "dict", "default": []},
        "clients": {"type": "dict", "default": {}},
        "unmounted": {"type": "list", "elements": "str", "default": []},
        "mounts": {"type": "list", "elements": "dict", "default": []},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), nfs.converge)


if __name__ == "__main__":
    main()
