"""Tokens travel in the job's environment, and are kept out of the plan and the logs."""

from __future__ import annotations

import re
from collections.abc import Mapping

HIDDEN = "(hidden)"
PREFIX = "GPUOPS_BENCH_SECRET_"
_NAME = re.compile(
    r"(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|APIKEY|(^|_)(KEY|PAT|PASS|AUTH))(_\d+)?$", re.IGNORECASE
)
_VALUE = re.compile(r"\b(hf_|ghp_|github_pat_|glpat-|nvapi-|sk-)[A-Za-z0-9]{20}|://[^/\s:@]+:[^/\s@]+@")
_SETTING = re.compile(r"(?:^|[,=])(?:hf_token|token|auth_token|access_token|api_key|password)=[^,]{6}", re.IGNORECASE)
SHORTEST_HIDDEN_IN_LOGS = 6


def in_variable(name: str, value: str) -> bool:
    harmless = re.fullmatch(r"[0-9]{0,5}|true|false", value, re.IGNORECASE)
    return not harmless and bool(_NAME.search(name) or _VALUE.search(value))


def in_setting(name: str, value: str) -> bool:
    """Stricter, since a model has many settings that are about its tokens."""
    return bool(_VALUE.search(value) or _SETTING.search(f"{name}={value}"))


def to_hide(environment: Mapping[str, str]) -> list[str]:
    """The names of the variables whose values must not show in a log."""
    long_enough = (item for item in environment.items() if len(item[1]) >= SHORTEST_HIDDEN_IN_LOGS)
    return [name for name, value in long_enough if name.startswith(PREFIX) or in_variable(name, value)]
