#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_daemon
short_description: Converge slurmd or sackd
description:
  - Installs and starts the daemon, and waits until it has the controller's files and the controller knows of it.
    Restarting slurmd leaves jobs running.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.slurm
  - gpuops.slurm._component.files
options:
  daemon:
    description: Which daemon.
    type: str
    choices: [slurmd, sackd]
    required: true
  node_name:
    description: The node's name in Slurm. Needed for slurmd.
    type: str
  is_head:
    description: Whether the controller runs here too. Elsewhere a local C(slurm.conf) is saved and removed.
    type: bool
    default: false
  programs:
    description: Programs that C(slurm.conf) names. Without them the first job would drain the node.
    type: list
    elements: str
    default: []
  directories:
    description: Directories to make, where they are missing.
    type: list
    elements: path
    default: []
"""

EXAMPLES = r"""
- name: Run slurmd
  gpuops.slurm.slurm_daemon:
    daemon: slurmd
    node_name: gpu01
    slurm:
      packages: [slurmd, slurm-client]
      version: "24.11"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
  sample: [install munge, write /etc/munge/munge.key, start munge.service]
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import FILES, SLURM, converge
from ..module_utils._slurm import daemon


def main() -> None:
    arguments = {
        **SLURM,
        **FILES,
        "daemon": {"type": "str", "choices": ["slurmd", "sackd"], "required": True},
        "node_name": {"type": "str"},
        "is_head": {"type": "bool", "default": False},
        "programs": {"type": "list", "elements": "str", "default": []},
        "directories": {"type": "list", "elements": "path", "default": []},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), daemon.converge)


if __name__ == "__main__":
    main()
