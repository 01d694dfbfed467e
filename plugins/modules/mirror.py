#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: mirror
short_description: List what a cluster without internet needs, and fetch its wheels
description:
  - Works on the controller, by the host's C(gpuops_mirror_*) and version variables. It contacts no host.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
attributes:
  check_mode:
    description: Says which files it would write, and fetches nothing.
    support: full
  diff_mode:
    description: Shows no difference.
    support: none
"""

EXAMPLES = r"""
- name: Write the lists
  gpuops.slurm.mirror:
  run_once: true
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: success
"""
