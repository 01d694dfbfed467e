#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _operation
short_description: Private. Call one function of module_utils on a host
description:
  - This module is private to the collection, and can change in any release. Use the roles.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
options:
  function:
    description: Its dotted name within C(module_utils).
    type: str
    required: true
  parameters:
    description: Its parameters, as JSON.
    type: str
    required: true
  kind:
    description: What the function does with the host.
    type: str
    choices: [reads, changes, waits, builds_image]
    required: true
  run:
    description: The number of the run's lease, if it holds one.
    type: str
  secrets:
    description: Texts to keep out of the result.
    type: list
    elements: str
"""

import importlib
import json
import os
from typing import TYPE_CHECKING, Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._system import _lock, _module
from ..module_utils._system._host import Host
from ..module_utils._system._image_host import ImageHost
from ..module_utils._system._sources import NotSent

# Ansible sends a host the files that a module names in its imports. Only the one that is called is really imported.
if TYPE_CHECKING:
    from ..module_utils._components import (
        _backup,
        _common,
        _containers,
        _enroot,
        _facts,
        _firewall,
        _image,
        _job_hooks,
        _munge,
        _nccl_inspector,
        _preconf,
        _repair,
        _role_settings,
        _rollout,
        _runtime,
        _software,
        _spank,
        _surroundings,
        _time_sync,
        _topology,
    )
    from ..module_utils._components._accounting import daemon as accounting
    from ..module_utils._components._accounting import entities, groups
    from ..module_utils._components._burn_in import run
    from ..module_utils._components._monitoring import (
        alertmanager,
        dcgm_exporter,
        grafana,
        node_exporter,
        prometheus,
        trial_alert,
    )
    from ..module_utils._components._nvidia import dcgm, driver, rdma
    from ..module_utils._components._people import nfs, pam, sssd, users
    from ..module_utils._components._slurm import (
        controller,
        daemon,
        join,
        maintenance,
        pyxis,
        shared_state,
        standby,
        survivors,
        upgrade,
        verify,
    )
    from ..module_utils._components._tcpxo import node
    from ..module_utils._system import _repository


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "function": {"type": "str", "required": True},
            "parameters": {"type": "str", "required": True, "no_log": True},
            "kind": {"type": "str", "required": True, "choices": ["reads", "changes", "waits", "builds_image"]},
            "run": {"type": "str"},
            "secrets": {"type": "list", "elements": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    if os.geteuid():
        module.fail_json(msg="this needs root; set become: true on the task or the play")
    os.environ[_lock.VARIABLE] = module.params["run"] or ""
    file, _, name = module.params["function"].rpartition(".")
    function = getattr(importlib.import_module(f"{_module.__name__.rsplit('.', 2)[0]}.{file}"), name)
    kind, (parameters,) = module.params["kind"], json.loads(module.params["parameters"]).values()
    host = (ImageHost if kind == "builds_image" else Host)(check_mode=module.check_mode or kind == "reads")

    def call() -> dict[str, Any]:
        try:
            # As text, which Ansible passes on far quicker than thousands of mappings.
            return {"answer": json.dumps(function(parameters) if kind == "reads" else function(host, parameters))}
        except NotSent:
            return {}

    _module.converge(module, host, call, exclusive=kind != "waits")


if __name__ == "__main__":
    main()
