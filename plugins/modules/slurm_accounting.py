#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_accounting
short_description: Converge slurmdbd and its database
description:
  - Runs a MariaDB on the host, which needs no password, or uses O(database). Waits for as long as slurmdbd converts the
    database. Removing it leaves the database.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.files
  - gpuops.slurm._component.slurm
options:
  configuration:
    description: The text of C(slurmdbd.conf), without the password.
    type: str
    required: true
  user:
    description: C(SlurmUser).
    type: str
    default: slurm
  database:
    description:
      - An outside database, with its C(password). The action plugin takes it from C(gpuops_accounting_password).
    type: dict
    suboptions:
      password:
        description: Its user's password.
        type: str
        required: true
  tuning:
    description: The C(path) and C(content) of the settings for a MariaDB that we install.
    type: dict
    required: true
  server_packages:
    description: MariaDB's server.
    type: list
    elements: str
    default: []
  client_packages:
    description: Its client.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: As the role does
  ansible.builtin.import_role:
    name: gpuops.slurm.accounting
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._accounting import daemon
from ..module_utils._module import FILES, SLURM, STATE, converge


def main() -> None:
    arguments = {
        **STATE,
        **FILES,
        **SLURM,
        "configuration": {"type": "str", "required": True},
        "user": {"type": "str", "default": "slurm"},
        "database": {"type": "dict", "options": {"password": {"type": "str", "required": True, "no_log": True}}},
        "tuning": {"type": "dict", "required": True},
        "server_packages": {"type": "list", "elements": "str", "default": []},
        "client_packages": {"type": "list", "elements": "str", "default": []},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), daemon.converge)


if __name__ == "__main__":
    main()
