"""The parts of the plan that grow with the cluster, kept in files for the lookup `planned`.

A registered result belongs to every host, and Ansible may walk all of it at each use. So it holds none of these.
"""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..module_utils._errors import Failure

OF_CLUSTER = ("files", "node_names", "records", "changed_records", "witnesses", "losses", "tcpxo_plugins")
OF_HOST = "node"


def put_away(plan: Mapping[str, Any], within: Path) -> dict[str, Any]:
    """The rest of the plan, and in `parts` where these are."""
    directory = Path(tempfile.mkdtemp(prefix="gpuops-plan-", dir=within))
    for name in plan.keys() & OF_CLUSTER:
        (directory / name).write_text(json.dumps(plan[name]))
    for host, node in plan["nodes"].items():
        _of_host(directory, host).write_text(json.dumps(node))
    return {**{key: plan[key] for key in plan if key not in (*OF_CLUSTER, "nodes")}, "parts": str(directory)}


def read(directory: str, name: str, host: str) -> Any:
    if name not in (*OF_CLUSTER, OF_HOST):
        raise Failure(f"the plan has no part {name!r:.60}, only {', '.join((*OF_CLUSTER, OF_HOST))}")
    try:
        return json.loads((_of_host(Path(directory), host) if name == OF_HOST else Path(directory, name)).read_bytes())
    except FileNotFoundError:
        raise Failure(f"the plan has no {name} for {host}; was it part of the playbook preflight?") from None


def _of_host(directory: Path, host: str) -> Path:
    return directory / f"{OF_HOST}-{quote(host, safe='')}"
