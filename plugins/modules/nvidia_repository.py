#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nvidia_repository
short_description: Converge NVIDIA's apt repository
description:
  - Fetches the key once and checks its fingerprint. A repository that does not work is not left in place, and one
    that the host lists already is not listed again.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.repository
"""

EXAMPLES = r"""
- name: Add the repository
  gpuops.slurm.nvidia_repository:
    url: '{{ gpuops.nvidia.url }}'
    key_url: '{{ gpuops.nvidia.key_url }}'
    fingerprint: '{{ gpuops.nvidia.fingerprint }}'
    source: '{{ text }}'
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

import functools

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _repository
from ..module_utils._module import REPOSITORY, STATE, converge


def main() -> None:
    arguments = {**STATE, **REPOSITORY}
    converge(
        AnsibleModule(argument_spec=arguments, supports_check_mode=True),
        functools.partial(_repository.converge, "NVIDIA"),
    )


if __name__ == "__main__":
    main()
