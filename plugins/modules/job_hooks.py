#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_hooks
short_description: Converge the prolog, the epilog and the periodic check
description:
  - Writes the node's settings and recorded hardware for the hooks, and makes their directories. Running jobs are
    not affected.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.files
options:
  settings:
    description: The content of C(/etc/gpuops/hooks.json).
    type: dict
    default: {}
  boot_units:
    description: Units to enable, and not to start.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Allow jobs to turn ECC off
  gpuops.slurm.job_hooks:
    settings:
      ecc_off: true
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _job_hooks
from ..module_utils._module import FILES, STATE, converge


def main() -> None:
    arguments = {
        **STATE,
        **FILES,
        "settings": {"type": "dict", "default": {}},
        "boot_units": {"type": "list", "elements": "str", "default": []},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _job_hooks.converge)


if __name__ == "__main__":
    main()
