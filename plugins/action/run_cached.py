"""The action of every module that has none of its own; see meta/runtime.yml."""

from __future__ import annotations

from ansible.plugins.action import normal

from ..plugin_utils._module_cache import UsesCache


class ActionModule(UsesCache, normal.ActionModule):
    pass
