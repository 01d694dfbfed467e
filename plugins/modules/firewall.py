#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: firewall
short_description: Converge the nftables table that guards the monitoring ports
description:
  - nft checks the table before it is loaded. No other table is touched.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.packages
  - gpuops.slurm._component.files
options:
  rules:
    description: The text that defines the table C(inet gpuops).
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Remove it
  gpuops.slurm.firewall:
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

from ..module_utils._module import FILES, PACKAGES, STATE, converge
from ..module_utils._monitoring import firewall


def main() -> None:
    arguments = {
        **STATE,
        **PACKAGES,
        **FILES,
        "rules": {"type": "str", "default": ""},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), firewall.converge)


if __name__ == "__main__":
    main()
