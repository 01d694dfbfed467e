#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_accounts
short_description: Declare accounts, users, QOS and their limits
description:
  - Works on any host from which C(sacctmgr) does. Touches only what is declared.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
options:
  qos:
    description: Qualities of service.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name.
        type: str
        required: true
      state:
        description: Only what is declared V(absent) is removed.
        type: str
        choices: [present, absent]
        default: present
      limits:
        description:
          - Any of C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall), C(MaxWall),
            C(MaxTRESPerJob), C(MaxTRESPerNode), C(MaxTRESPerUser), C(MaxTRESPerAccount), C(MinTRESPerJob),
            C(MaxJobsPerUser), C(MaxSubmitJobsPerUser), C(MaxJobsPerAccount), C(GrpTRESRunMins),
            C(MaxTRESMinsPerJob), C(UsageFactor) and C(Flags). V(null) clears one; those not named stay.
          - C(Preempt) lists the QOS whose jobs this one may preempt. Those say how, by C(PreemptMode) (V(requeue) or
            V(cancel)), C(GraceTime) and C(PreemptExemptTime). Both times are in seconds.
        type: dict
        default: {}
  accounts:
    description: Accounts. One that still has members is not removed.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name.
        type: str
        required: true
      state:
        description: Only what is declared V(absent) is removed.
        type: str
        choices: [present, absent]
        default: present
      parent:
        description: The parent account.
        type: str
      qos:
        description: The QOS that may be used.
        type: list
        elements: str
      default_qos:
        description: The QOS for jobs that do not name one.
        type: str
      limits:
        description:
          - Any of C(Fairshare), C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall),
            C(GrpTRESRunMins), C(MaxTRESMinsPerJob), C(MaxJobs), C(MaxSubmitJobs),
            C(MaxTRESPerJob), C(MaxTRESPerNode) and C(MaxWall). V(null) clears one; those
            not named stay.
        type: dict
        default: {}
  users:
    description: Users. Their limits hold in each of their accounts.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name.
        type: str
        required: true
      state:
        description: Only what is declared V(absent) is removed.
        type: str
        choices: [present, absent]
        default: present
      accounts:
        description: The user's accounts; the first is the default. With V(absent), those to leave, or else all.
        type: list
        elements: str
        default: []
      admin:
        description: The user's rights in Slurm; V(none), V(operator) or V(administrator).
        type: str
      qos:
        description: The QOS that may be used.
        type: list
        elements: str
      default_qos:
        description: The QOS for jobs that do not name one.
        type: str
      limits:
        description:
          - Any of C(Fairshare), C(Priority), C(GrpJobs), C(GrpSubmitJobs), C(GrpTRES), C(GrpTRESMins), C(GrpWall),
            C(GrpTRESRunMins), C(MaxTRESMinsPerJob), C(MaxJobs), C(MaxSubmitJobs),
            C(MaxTRESPerJob), C(MaxTRESPerNode) and C(MaxWall). V(null) clears one; those
            not named stay.
        type: dict
        default: {}
"""

EXAMPLES = r"""
- name: Let a team have four GPUs a job
  gpuops.slurm.slurm_accounts:
    qos:
      - { name: small, limits: { MaxTRESPerJob: gres/gpu=4, MaxWall: "12:00:00" } }
    accounts:
      - { name: vision, qos: [small], default_qos: small }
    users:
      - { name: user1, accounts: [vision] }
      - { name: user2, state: absent }
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode what would be.
  type: list
  elements: str
  returned: always
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._components._accounting import entities
from ..module_utils._system._commands import use_callers_slurm
from ..module_utils._system._host import Host
from ..module_utils._system._module import converge


def main() -> None:
    arguments = {
        "qos": {
            "type": "list",
            "elements": "dict",
            "default": [],
            "options": {
                "name": {"type": "str", "required": True},
                "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
                "limits": {"type": "dict", "default": {}},
            },
        },
        "accounts": {
            "type": "list",
            "elements": "dict",
            "default": [],
            "options": {
                "name": {"type": "str", "required": True},
                "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
                "parent": {"type": "str"},
                "qos": {"type": "list", "elements": "str"},
                "default_qos": {"type": "str"},
                "limits": {"type": "dict", "default": {}},
            },
        },
        "users": {
            "type": "list",
            "elements": "dict",
            "default": [],
            "options": {
                "name": {"type": "str", "required": True},
                "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
                "accounts": {"type": "list", "elements": "str", "default": []},
                "admin": {"type": "str"},
                "qos": {"type": "list", "elements": "str"},
                "default_qos": {"type": "str"},
                "limits": {"type": "dict", "default": {}},
            },
        },
    }
    module = AnsibleModule(argument_spec=arguments, supports_check_mode=True)
    use_callers_slurm()
    host = Host(check_mode=module.check_mode)
    converge(module, host, lambda: entities.converge(host, module.params))


if __name__ == "__main__":
    main()
