"""The files of a log directory that more than one command reads."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..errors import BadInput

Plan = dict[str, Any]
Step = dict[str, Any]

FORMAT = 1
PLAN, STATUS, TASK = "plan.json", "status.json", "task.py"
SERVER_FILE, RESULT, NCCL = "server_config.yaml", "result.json", "nccl"
MAX_MB = 256


def load(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_MB << 20:
            raise BadInput(f"{path} is larger than the limit of {MAX_MB} MB")
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}") from error
    if not isinstance(content, dict):
        raise BadInput(f"{path} holds no JSON object")
    return content


def load_plan(path: Path) -> Plan:
    plan = load(path)
    if not isinstance(plan.get("format"), int) or not {"workers", "rounds", "name", "mode"} <= plan.keys():
        raise BadInput(f"{path} is not a plan of gpuops bench")
    if plan["format"] > FORMAT:
        raise BadInput(f"{path} was written by a later gpuops; upgrade it")
    return plan
