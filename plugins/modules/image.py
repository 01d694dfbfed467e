#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: image
short_description: Install software into a machine image
description:
  - Installs packages without starting them, disables their units, and B(deletes the munge key). Refuses a host that
    is part of a cluster.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.packages
  - gpuops.slurm._component.files
options:
  installations:
    description: Sets of Slurm packages, each as the C(slurm) option of M(gpuops.slurm.slurm_daemon).
    type: list
    elements: dict
    default: []
  units:
    description: Units that must be neither running nor enabled.
    type: list
    elements: str
    default: []
  boot_units:
    description: Units to enable.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Install munge and slurmd
  gpuops.slurm.image:
    packages: [munge]
    installations:
      - {packages: [slurmd], version: "24.11", apt_source: null}
    units: [munge.service, slurmd.service]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
  sample: [install munge, write /etc/munge/munge.key, start munge.service]
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _image
from ..module_utils._module import FILES, PACKAGES, converge


def main() -> None:
    arguments = {
        **PACKAGES,
        **FILES,
        "boot_units": {"type": "list", "elements": "str", "default": []},
        "installations": {"type": "list", "elements": "dict", "default": []},
        "units": {"type": "list", "elements": "str", "default": []},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _image.converge)


if __name__ == "__main__":
    main()
