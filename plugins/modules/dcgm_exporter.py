#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: dcgm_exporter
short_description: Run NVIDIA's DCGM exporter on GPU nodes
description:
  - Serves GPU metrics on port 9400, to loopback, to the hosts that C(slurm.conf) names, and to O(allow).
  - The exporter counts as ready when its metrics list every GPU. A change that does not get there is taken back.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
  - gpuops.slurm._common.state
options:
  counters:
    description: A counters file on the Ansible machine, whose rows are added to the default ones.
    type: path
  method:
    description: Whether the exporter comes as a container image, or as a package from NVIDIA's repository.
    type: str
    choices: [container, package]
  image:
    description: The container image, or a mirror of it.
    type: str
  allow:
    description: More IPv4 addresses or networks that may read the metrics.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Serve GPU metrics to a Prometheus outside the cluster
  gpuops.slurm.dcgm_exporter:
    allow: [10.0.0.5]

- name: Remove the exporter
  gpuops.slurm.dcgm_exporter:
    state: absent
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: success
"""
