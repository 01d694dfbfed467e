#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: grafana
short_description: Converge Grafana, with its data source and dashboards
description:
  - Generates the password of admin once, into C(/etc/gpuops/grafana/admin-password).
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._component
  - gpuops.slurm._component.state
  - gpuops.slurm._component.repository
  - gpuops.slurm._component.files
options:
  version:
    description: How the version to install begins.
    type: str
    required: true
  version_asked:
    description: Replace another version that is there.
    type: bool
    default: false
  settings:
    description: Settings of C(grafana.ini) by section, which the site's own override.
    type: dict
    default: {}
  environment:
    description: All settings as variables. The action sets this.
    type: str
    default: ""
  dashboards:
    description: JSON texts by file name. The action sets this.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Run Grafana
  gpuops.slurm.grafana:
    url: https://apt.grafana.com
    key_url: https://apt.grafana.com/gpg.key
    fingerprint: '{{ fingerprint }}'
    source: '{{ text }}'
    version: '12.3.'
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import FILES, REPOSITORY, STATE, converge
from ..module_utils._monitoring import grafana


def main() -> None:
    arguments = {
        **STATE,
        **FILES,
        **REPOSITORY,
        "version": {"type": "str", "required": True},
        "version_asked": {"type": "bool", "default": False},
        "settings": {"type": "dict", "default": {}},
        "environment": {"type": "str", "default": "", "no_log": True},
        "dashboards": {"type": "dict", "default": {}},
    }
    converge(AnsibleModule(argument_spec=arguments, supports_check_mode=True), grafana.converge)


if __name__ == "__main__":
    main()
