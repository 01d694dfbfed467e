#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: container_service
short_description: Run a container as a systemd unit
description:
  - Pulls the image only if it is missing. If the new unit does not come up, the old one is put back. The role of
    the same name renders the units.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
options:
  name:
    description: Of the unit and the container.
    type: str
    required: true
  image:
    description: The image, with its registry and tag.
    type: str
    required: true
  units:
    description: The unit's text, under C(docker) and under C(podman).
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Remove a service
  gpuops.slurm.container_service:
    name: example
    image: example.org/example:1
    state: absent
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _containers
from ..module_utils._module import STATE, converge


def main() -> None:
    arguments = {
        **STATE,
        "name": {"type": "str", "required": True},
        "image": {"type": "str", "required": True},
        "units": {"type": "dict", "default": {}},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _containers.converge_service)


if __name__ == "__main__":
    main()
