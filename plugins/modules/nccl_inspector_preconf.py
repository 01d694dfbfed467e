#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nccl_inspector_preconf
short_description: Let jobs turn NCCL Inspector on with --nccl-inspector
description:
  - Builds our SPANK plugin for the host's Slurm, and adds it to C(plugstack.conf).
  - Run it on Slurm's controller and on all compute nodes in one play, because it adds settings to Slurm's files.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
  - gpuops.slurm._common.state
options:
  all_jobs:
    description: Profile every job that does not opt out.
    type: bool
  dump_interval_us:
    description: The microseconds between two dumps.
    type: int
  dump_root:
    description: The directory for dumps, which the compute and login nodes must share.
    type: path
  roots:
    description: Other root file systems that also get the plugin, such as a shared jail.
    type: list
    elements: path
"""

EXAMPLES = r"""
- name: Let jobs ask for profiling
  gpuops.slurm.nccl_inspector_preconf:

- name: Profile every job, with a dump each second
  gpuops.slurm.nccl_inspector_preconf:
    all_jobs: true
    dump_interval_us: 1000000
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: success
"""
