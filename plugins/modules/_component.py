#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _component
short_description: Private. Run one step of a role
description:
  - This module is private to the collection, and can change in any release. Use the roles.
  - The steps are in C(plugins/plugin_utils/_steps).
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
options:
  name:
    description: The role.
    type: str
    required: true
  step:
    description: The step.
    type: str
    default: converge
  options:
    description: Values that only the task knows.
    type: dict
    default: {}
"""
