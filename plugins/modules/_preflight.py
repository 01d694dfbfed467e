#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _preflight
short_description: Private. Check the inventory, survey a host, or plan the cluster
description:
  - This module is private to the collection, and can change in any release. Use the roles.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
options:
  step:
    description: The step.
    type: str
    choices: [inventory, probe, survey, plan]
    required: true
  role:
    description: The role, if a site's own playbook applies just that one.
    type: str
  image:
    description: The hosts are images.
    type: bool
  lock:
    description: Take the lease that keeps two runs apart.
    type: bool
  upgrading:
    description: Hosts may have an older Slurm than C(gpuops_slurm_version).
    type: bool
  without:
    description: Plan as if these hosts were not in the inventory.
    type: list
    elements: str
"""
