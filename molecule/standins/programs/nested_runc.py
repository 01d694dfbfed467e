"""runc, but a privileged container gets no more devices than others: a lab node cannot hand on all devices."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NoReturn


def main(arguments: list[str]) -> NoReturn:
    if "--bundle" in arguments:
        path = Path(arguments[arguments.index("--bundle") + 1], "config.json")
        specification = json.loads(path.read_text())
        specification["linux"].pop("devices", None)
        specification["linux"].get("resources", {}).pop("devices", None)
        path.write_text(json.dumps(specification))
    os.execv("/usr/sbin/runc", ["runc", *arguments])
