#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_controller
short_description: Converge slurmctld and Slurm's configuration
description:
  - Tries a changed configuration on a private slurmctld, then reconfigures or restarts, whichever the change needs
    on that release. If the controller or the nodes then fail, the last configuration that worked is put back.
  - Refuses a change that would end jobs.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.slurm
  - gpuops.slurm._component.files
options:
  configuration:
    description: The text of each file in C(/etc/slurm), by name.
    type: dict
    required: true
  user:
    description: C(SlurmUser).
    type: str
    default: slurm
  directories:
    description: Directories to make for that user, where they are missing.
    type: list
    elements: path
    default: []
  records:
    description: Node records to save once the configuration is in force, by inventory name.
    type: dict
    default: {}
  forget:
    description: Hosts whose records to remove then.
    type: list
    elements: str
    default: []
  plugstack:
    description: Our lines for the end of C(plugstack.conf). Other lines in that file stay.
    type: list
    elements: str
    default: []
  booted:
    description: A hostlist of the nodes whose slurmd no run restarts.
    type: str
    default: ""
  prepared:
    description: The nodes on which this run has seen to the hooks. A new Prolog or Epilog is refused if others work.
    type: list
    elements: str
    default: []
  witnesses:
    description: Nodes known to be healthy. If they work before a change, they must work after it.
    type: list
    elements: str
    default: []
  allow_job_loss:
    description: Apply a change although it B(ends jobs).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Run slurmctld
  gpuops.slurm.slurm_controller:
    slurm:
      packages: [slurmctld, slurm-client]
      version: "24.11"
    configuration:
      slurm.conf: "{{ lookup('ansible.builtin.template', 'slurm.conf.j2') }}"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
  sample: [install munge, write /etc/munge/munge.key, start munge.service]
impact:
  description: For each changed setting, C(reconfigure), C(restart) or C(fatal to jobs). Check mode warns with it too.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import FILES, SLURM, converge
from ..module_utils._slurm import controller


def main() -> None:
    arguments = {
        **SLURM,
        **FILES,
        "configuration": {"type": "dict", "required": True},
        "user": {"type": "str", "default": "slurm"},
        "directories": {"type": "list", "elements": "path", "default": []},
        "records": {"type": "dict", "default": {}},
        "forget": {"type": "list", "elements": "str", "default": []},
        "plugstack": {"type": "list", "elements": "str", "default": []},
        "booted": {"type": "str", "default": ""},
        "prepared": {"type": "list", "elements": "str", "default": []},
        "witnesses": {"type": "list", "elements": "str", "default": []},
        "allow_job_loss": {"type": "bool", "default": False},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), controller.converge)


if __name__ == "__main__":
    main()
