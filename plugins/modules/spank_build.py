#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: spank_build
short_description: Build the SPANK plugin, or keep a build
description:
  - Keeps builds by name in C(/var/lib/gpuops/builds). Installs a compiler only if it has to build.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.packages
  - gpuops.slurm._component.slurm
options:
  joined:
    description: Where someone else's Slurm is. Its headers are then used, and none are installed.
    type: dict
  name:
    description: Names the Slurm release, operating system, architecture and sources.
    type: str
    required: true
  sources:
    description: The text of each C file, by name.
    type: dict
    default: {}
  library:
    description: A build from another host to keep, in base64.
    type: str
"""

EXAMPLES = r"""
- name: Build the plugin
  gpuops.slurm.spank_build:
    name: '{{ gpuops.spank_build }}'
    slurm: '{{ gpuops.slurm.headers }}'
    sources: '{{ sources }}'
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
library:
  description: The build, in base64.
  type: str
  returned: unless check mode kept it from being built
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _spank
from ..module_utils._module import PACKAGES, SLURM, converge


def main() -> None:
    arguments = {
        **PACKAGES,
        **SLURM,
        "joined": {"type": "dict"},
        "name": {"type": "str", "required": True},
        "sources": {"type": "dict", "default": {}},
        "library": {"type": "str"},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _spank.build)


if __name__ == "__main__":
    main()
