#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: spank_plugin
short_description: Install a build of the SPANK plugin
description:
  - Running steps keep the plugin that they have loaded. Its line in C(plugstack.conf) is written with the rest
    of the configuration.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
options:
  library:
    description: The build, in base64.
    type: str
"""

EXAMPLES = r"""
- name: Install the plugin
  gpuops.slurm.spank_plugin:
    library: '{{ build.library }}'
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _spank
from ..module_utils._module import STATE, converge


def main() -> None:
    arguments = {
        **STATE,
        "library": {"type": "str"},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _spank.install)


if __name__ == "__main__":
    main()
