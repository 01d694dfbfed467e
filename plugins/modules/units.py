#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: units
short_description: Converge a component that is only files and systemd units
description:
  - The units are enabled and running.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.files
options:
  units:
    description: The units.
    type: list
    elements: str
    default: []
  outputs:
    description: Files that the units write, which go when the component does.
    type: list
    elements: path
    default: []
"""

EXAMPLES = r"""
- name: Remove it
  gpuops.slurm.units:
    units: [gpuops-slurm-metrics.timer]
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

from ..module_utils import _units
from ..module_utils._module import FILES, STATE, converge


def main() -> None:
    arguments = {
        **STATE,
        **FILES,
        "units": {"type": "list", "elements": "str", "default": []},
        "outputs": {"type": "list", "elements": "path", "default": []},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _units.converge)


if __name__ == "__main__":
    main()
