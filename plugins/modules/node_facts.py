#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_facts
short_description: Read a host's CPUs, memory, GPUs, addresses and Slurm version
description:
  - Reads sysfs and procfs, which answer even when a GPU is sick. Only for a GPU that nothing has opened since boot
    does it ask C(nvidia-smi).
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
options:
  slurm_packages:
    description: Packages whose installed version to report.
    type: list
    elements: str
    default: []
  slurm_candidates:
    description: If none of those is installed, packages whose version to look up in apt.
    type: list
    elements: str
    default: []
  joined:
    description: Find a Slurm that someone else set up. The keys C(prefix) and C(conf) may say where it is.
    type: dict
  programs:
    description: Paths or globs that should be executable files.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Read the hardware
  gpuops.slurm.node_facts:
  register: result
"""

RETURN = r"""
node:
  description: The facts.
  type: dict
  returned: success
  contains:
    cpu:
      description: The numbers C(sockets), C(cores_per_socket) and C(threads_per_core).
      type: dict
    memory_mb:
      description: All memory, before any margin.
      type: int
    gpus:
      description:
        - The usable GPUs in PCI order, each with C(pci), C(model), C(uuid), C(minor) and C(cores), the first and last
          nearby core in Slurm's numbering.
      type: list
      elements: dict
    unusable_gpus:
      description: By PCI address, why each other GPU is not usable.
      type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _facts
from ..module_utils._module import inspect


def main() -> None:
    arguments = {
        "slurm_packages": {"type": "list", "elements": "str", "default": []},
        "slurm_candidates": {"type": "list", "elements": "str", "default": []},
        "joined": {"type": "dict"},
        "programs": {"type": "list", "elements": "str", "default": []},
    }
    inspect(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _facts.gather)


if __name__ == "__main__":
    main()
