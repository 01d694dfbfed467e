#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: run_lock
short_description: Give up the lease that keeps two runs apart
description:
  - M(gpuops.slurm.plan) takes it. Neither counts as a change.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
options:
  release:
    description: The run's number, C(gpuops_cluster.run).
    type: int
    required: true
"""

EXAMPLES = r"""
- name: Let other runs in
  gpuops.slurm.run_lock:
    release: "{{ gpuops_cluster.run }}"
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _lock
from ..module_utils._module import inspect


def main() -> None:
    arguments = {
        "release": {"type": "int", "required": True},
    }
    inspect(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _lock.converge)


if __name__ == "__main__":
    main()
