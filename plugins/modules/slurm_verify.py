#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_verify
short_description: Run jobs on nodes and check what they see
description:
  - Submits jobs with none, one and all of each node's GPUs, and one job across two nodes. Fails with a line for
    each thing that is not as planned. It changes no configuration, and submits its jobs in check mode too.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
options:
  hosts:
    description: Inventory names of the nodes to check.
    type: list
    elements: str
    required: true
  probe:
    description: The Python program that reports from inside a job.
    type: str
    required: true
  node_names:
    description: From M(gpuops.slurm.plan).
    type: dict
    required: true
  records:
    description: From M(gpuops.slurm.plan).
    type: dict
    required: true
  losses:
    description: From M(gpuops.slurm.plan).
    type: dict
    required: true
  files:
    description: From M(gpuops.slurm.plan).
    type: dict
    required: true
  tcpxo_plugins:
    description: From M(gpuops.slurm.plan).
    type: dict
    default: {}
  user:
    description: Who submits the jobs.
    type: str
    default: root
  timeout:
    description: Seconds that a job may wait for a busy node.
    type: int
    default: 60
  host_defaults:
    description: Whether to expect what the role C(gpuops.slurm.common) sets.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Check one node
  gpuops.slurm.slurm_verify:
    hosts: [gpu01]
    probe: "{{ lookup('ansible.builtin.file', 'probe.py') }}"
    node_names: "{{ gpuops_cluster.node_names }}"
    records: "{{ gpuops_cluster.records }}"
    losses: "{{ gpuops_cluster.losses }}"
    files: "{{ gpuops_cluster.files }}"
"""

RETURN = r"""
verified:
  description: The nodes that passed, as a hostlist.
  type: str
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import inspect
from ..module_utils._slurm import verify


def main() -> None:
    arguments = {
        "hosts": {"type": "list", "elements": "str", "required": True},
        "probe": {"type": "str", "required": True},
        "node_names": {"type": "dict", "required": True},
        "records": {"type": "dict", "required": True},
        "losses": {"type": "dict", "required": True},
        "files": {"type": "dict", "required": True},
        "tcpxo_plugins": {"type": "dict", "default": {}},
        "user": {"type": "str", "default": "root"},
        "timeout": {"type": "int", "default": 60},
        "host_defaults": {"type": "bool", "default": True},
    }
    inspect(AnsibleModule(argument_spec=arguments, supports_check_mode=True), verify.verify)


if __name__ == "__main__":
    main()
