#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: check_inventory
short_description: Check the inventory's groups and variables
description:
  - Contacts no host. Reports every misspelt variable, wrong type and missing group at once. Run it with
    C(run_once).
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
options:
  whole_cluster:
    description: Whether a head and compute nodes are needed. An image needs neither.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Check groups and variables
  gpuops.slurm.check_inventory:
  run_once: true
"""

RETURN = r"""
head:
  description: The inventory name of the head.
  type: str
  returned: success
"""
