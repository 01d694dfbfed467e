#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: munge
short_description: Converge munge
description:
  - Installs munge, gives it a key, and waits until it answers. The key appears in no diff or log.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.packages
options:
  key:
    description: The key, in base64. Without it the host keeps its key, or gets a new one if it has none.
    type: str
  credential:
    description: A credential from another host, which this one must be able to decode.
    type: str
"""

EXAMPLES = r"""
- name: Run munge with the head's key
  gpuops.slurm.munge:
    packages: [munge]
    key: "{{ head.key }}"
    credential: "{{ head.credential }}"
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

from ..module_utils import _munge
from ..module_utils._module import PACKAGES, converge


def main() -> None:
    arguments = {
        **PACKAGES,
        "key": {"type": "str", "no_log": True},
        "credential": {"type": "str", "no_log": True},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _munge.converge)


if __name__ == "__main__":
    main()
