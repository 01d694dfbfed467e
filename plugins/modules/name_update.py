#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: name_update
short_description: Name the update that a host is to get
description:
  - An action plugin. The name changes with the host's settings and with the collection, so a rolling update can tell
    which nodes have had it.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
"""

EXAMPLES = r"""
- name: Name the update
  gpuops.slurm.name_update:
  register: update
"""

RETURN = r"""
name:
  description: A digest.
  type: str
  returned: success
"""
