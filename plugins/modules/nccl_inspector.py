#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nccl_inspector
short_description: Converge the NCCL Inspector library
description:
  - Checks each library's architecture, profiler symbol and dependencies, and installs it by the CUDA version that
    it was built for. Running jobs keep the library that they have loaded.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.files
  - gpuops.slurm._component.sources
options:
  roots:
    description: Other roots than C(/), such as a shared jail or an image being built.
    type: list
    elements: path
    default: []
  nccl_version:
    description: Install and hold C(libnccl2) and C(libnccl-dev) at this version.
    type: str
  dump_root:
    description: The directory for dumps.
    type: path
  token:
    description: What M(gpuops.slurm.nccl_dumps) returned, to check that this host sees the same directory.
    type: str
"""

EXAMPLES = r"""
- name: Install a library from the controller
  gpuops.slurm.nccl_inspector:
    sources:
      - file: /srv/libnccl-profiler-inspector.so
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _nccl_inspector
from ..module_utils._module import FILES, SOURCES, STATE, converge


def main() -> None:
    arguments = {
        **STATE,
        **FILES,
        **SOURCES,
        "roots": {"type": "list", "elements": "path", "default": []},
        "nccl_version": {"type": "str"},
        "dump_root": {"type": "path"},
        "token": {"type": "str", "no_log": False},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), _nccl_inspector.converge)


if __name__ == "__main__":
    main()
