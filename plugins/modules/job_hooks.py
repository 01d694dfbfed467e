#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: job_hooks
short_description: Check GPUs before each job, after it and periodically
description:
  - Installs the prolog, the epilog and the periodic health check. A prolog or epilog of the site's goes on running.
    Running jobs are not affected.
  - Run it on Slurm's controller and on all compute nodes in one play, because it adds settings to Slurm's files.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
  - gpuops.slurm._common.state
options:
  settings:
    description: The role's C(gpuops_hooks_*) variables, named without that prefix.
    type: dict
"""

EXAMPLES = r"""
- name: Install the hooks, and allow jobs to turn ECC off
  gpuops.slurm.job_hooks:
    settings:
      ecc_off: true
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: success
"""
