#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: survey
short_description: Give a host its typed settings, its facts and its package names
description:
  - Converts the host's C(gpuops_*) variables by the roles' argument specs, and runs M(gpuops.slurm.node_facts).
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
options:
  image:
    description: The host is an image. It needs no running systemd, and no GPU.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Read each host's settings and hardware
  gpuops.slurm.survey:
  register: gpuops
"""

RETURN = r"""
settings:
  description: Every variable of the collection, typed, with defaults filled in and without the prefix.
  type: dict
  returned: success
facts:
  description: What M(gpuops.slurm.node_facts) returns.
  type: dict
  returned: success
"""
