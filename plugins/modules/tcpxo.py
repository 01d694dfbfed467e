#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: tcpxo
short_description: Set up GPUDirect-TCPXO on A3 Mega nodes
description:
  - Loads the kernel module, mounts the aperture devices, installs and verifies the libraries, and runs RxDM. It
    recognises an A3 Mega node from sysfs. Other nodes only get the job hooks.
  - A change of release drains the node and waits until it is idle. If the change fails, the old release is put back
    and the node stays drained.
  - Run it on Slurm's controller and on all compute nodes in one play, because it adds settings to Slurm's files.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
  - gpuops.slurm._common.state
options:
  release:
    description: The plugin's release, such as V(v1.0.17). It decides which RxDM runs.
    type: str
  rxdm:
    description: Whether RxDM always runs, or only while a job needs it.
    type: str
    choices: [always, jobs]
  environment:
    description: Variables to set for jobs, over those of the vendor's profile.
    type: dict
  registry:
    description: The registry that has the two images.
    type: str
"""

EXAMPLES = r"""
- name: Set up TCPXO, and run RxDM only for the jobs that need it
  gpuops.slurm.tcpxo:
    release: v1.0.17
    rxdm: jobs
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: success
"""
