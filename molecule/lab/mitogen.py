"""How to run Ansible with Mitogen."""

from __future__ import annotations

import importlib.util
from pathlib import Path


def environment() -> dict[str, str]:
    package = importlib.util.find_spec("ansible_mitogen")
    plugins = Path(str(package and package.origin)).with_name("plugins") / "strategy"
    return {"ANSIBLE_STRATEGY": "mitogen_linear", "ANSIBLE_STRATEGY_PLUGINS": str(plugins)}
