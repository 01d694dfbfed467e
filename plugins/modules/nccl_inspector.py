#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nccl_inspector
short_description: Install NCCL Inspector, and keep its dumps
description:
  - Checks each library's architecture, profiler symbol and dependencies before it installs it. Running jobs keep the
    library that they have loaded.
  - Creates the shared directory for dumps. The first host of the play prunes it.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
  - gpuops.slurm._common.state
options:
  sources:
    description: The libraries, each with the keys of an item of C(gpuops_nccl_inspector_libraries).
    type: list
    elements: dict
  dump_root:
    description: The directory for dumps, which the compute and login nodes must share.
    type: path
  dump_days:
    description: How many days a job's dumps are kept.
    type: int
  roots:
    description: Other root file systems that also get the library, such as a shared jail.
    type: list
    elements: path
  nccl_version:
    description: Install and hold C(libnccl2) and C(libnccl-dev) at this version.
    type: str
"""

EXAMPLES = r"""
- name: Install a library from the Ansible machine
  gpuops.slurm.nccl_inspector:
    sources:
      - file: /srv/libnccl-profiler-inspector.so
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: success
"""
