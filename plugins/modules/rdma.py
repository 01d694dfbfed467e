#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rdma
short_description: Make sure that GPUDirect RDMA can work
description:
  - Loads C(nvidia_peermem) only where the driver cannot use DMA-BUF, and then writes the files. Installs nothing
    beside a provider's OFED. Warns of PCIe ACS on bare metal.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.packages
  - gpuops.slurm._component.files
"""

EXAMPLES = r"""
- name: Check GPUDirect
  gpuops.slurm.rdma:
    packages: [ibverbs-providers]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
way:
  description: C(DMA-BUF) or C(peermem).
  type: str
  returned: when present
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import FILES, PACKAGES, STATE, converge
from ..module_utils._nvidia import rdma


def main() -> None:
    arguments = {
        **STATE,
        **PACKAGES,
        **FILES,
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), rdma.converge)


if __name__ == "__main__":
    main()
