"""Names the update that a host is to get, by all that goes into it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from ..plugin_utils._action import Action
from ..plugin_utils._paths import COLLECTION

# They say how an update is rolled out, and not what it is.
MANNER = (
    "rolling_batch",
    "rolling_max_failures",
    "rolling_wait_seconds",
    "rolling_health_seconds",
    "lock_seconds",
    "lock_break",
)


def _code() -> str:
    paths = (path for part in ("plugins", "roles", "src") for path in sorted((COLLECTION / part).rglob("*")))
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in paths if path.is_file() and path.suffix != ".pyc")
    ).hexdigest()


CODE = _code()


class ActionModule(Action):
    _requires_connection = False
    _VALID_ARGS: frozenset[str] = frozenset()

    def act(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        settings = {name: value for name, value in variables["gpuops"]["settings"].items() if name not in MANNER}
        return {"name": hashlib.sha256(json.dumps([CODE, settings], sort_keys=True).encode()).hexdigest()[:16]}
