#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: munge_key
short_description: Read the munge key, and make a credential with it
description:
  - The result is secret, so always give the task C(no_log).
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component.looks
"""

EXAMPLES = r"""
- name: Read the key
  gpuops.slurm.munge_key:
  register: head
  no_log: true
"""

RETURN = r"""
key:
  description: The key in base64, or none if there is no key yet.
  type: str
  returned: success
credential:
  description: A credential that is valid for an hour, or none if munged does not run.
  type: str
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import _munge
from ..module_utils._module import inspect


def main() -> None:

    inspect(AnsibleModule(argument_spec={}, supports_check_mode=True), _munge.share)


if __name__ == "__main__":
    main()
