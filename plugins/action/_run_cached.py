"""The action of slurm_node and slurm_accounts; see meta/runtime.yml."""

from __future__ import annotations

from ansible.plugins.action import normal

from ..plugin_utils._ansible._module_cache import UsesCache


class ActionModule(UsesCache, normal.ActionModule):
    pass
