#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: runtime
short_description: Converge /opt/gpuops
description:
  - Unpacks gpuops and its wheels as a new release, byte-compiles and tries it, and switches a symlink. A release
    that is in use is not removed. Files are sent only if the installed release differs or was damaged.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
options:
  wheels:
    description: The pinned wheels to add, by name.
    type: list
    elements: str
    default: []
  wheel_directory:
    description: A directory on the controller that holds them. Without it, pip fetches them once.
    type: path
  launchers:
    description: The text of each program in C(bin), by name.
    type: dict
    default: {}
  release:
    description: Set by the action plugin; a digest of all that goes in.
    type: str
  archives:
    description: Set by the action plugin; the files that it has sent.
    type: list
    elements: dict
    default: []
    suboptions:
      path:
        description: Where it is.
        type: path
        required: true
      sha256:
        description: Its checksum.
        type: str
        required: true
"""

EXAMPLES = r"""
- name: Remove gpuops
  gpuops.slurm.runtime:
    state: absent
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _runtime
from ..module_utils._module import STATE, converge


def main() -> None:
    arguments = {
        **STATE,
        "wheels": {"type": "list", "elements": "str", "default": []},
        "wheel_directory": {"type": "path"},
        "launchers": {"type": "dict", "default": {}},
        "release": {"type": "str"},
        "archives": {
            "type": "list",
            "elements": "dict",
            "default": [],
            "options": {"path": {"type": "path", "required": True}, "sha256": {"type": "str", "required": True}},
        },
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _runtime.converge)


if __name__ == "__main__":
    main()
