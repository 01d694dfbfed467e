#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: plan
short_description: Plan the whole cluster
description:
  - Combines the inventory, the node records on the head, and the surveys registered as C(gpuops). Refuses hosts and
    releases that cannot work. Run it once, delegated to the head.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
options:
  lock:
    description: Take the lease that keeps two runs apart. The run's number is returned as C(run).
    type: bool
    default: false
  without:
    description: Plan as if these hosts were not in the inventory.
    type: list
    elements: str
    default: []
  upgrading:
    description: Let hosts have an older Slurm than C(gpuops_slurm_version).
    type: bool
    default: false
  image:
    description: The hosts are images. The plan has blanks, which a booted node fills in.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Plan the cluster
  gpuops.slurm.plan:
  register: gpuops_cluster
  delegate_to: "{{ groups.slurm_head[0] }}"
  run_once: true
"""

RETURN = r"""
head:
  description: The head's inventory name as C(host), and its survey.
  type: dict
  returned: success
run:
  description: The run's number; empty without O(lock).
  type: raw
  returned: success
parts:
  description: Where the lookup P(gpuops.slurm.planned#lookup) finds the parts that grow with the cluster.
  type: str
  returned: success
"""
