"""The site's own scripts, read from the Ansible machine as people save them."""

from __future__ import annotations

import re
from pathlib import Path

from ...module_utils._shared.errors import Failure
from .._model._settings import Settings

MAX_CHARACTERS = 1 << 20
# The hooks pass over names that editors and package managers leave behind.
_NAME = re.compile(r"(?!.*\.(bak|orig|swp|disabled|dpkg-\w+|ucf-\w+|rpm\w+)$)\w[\w.+ -]*")


def read(path: str, variable: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise Failure(f"{variable}: cannot read {path} on the Ansible machine: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise Failure(f"{variable}: {path} is not UTF-8 text; save it as UTF-8") from error
    if len(text) > MAX_CHARACTERS:
        raise Failure(f"{variable}: {path} is larger than the limit of 1 MB")
    if not text.startswith("#!"):
        raise Failure(f"{variable}: {path} must start with a line such as #!/bin/bash")
    return text


def of_hooks(settings: Settings) -> dict[str, str]:
    """By their path under /etc/gpuops."""
    found = {}
    for hook, paths in (settings.hooks_scripts or {}).items():
        for path in paths:
            if not _NAME.fullmatch(name := Path(path).name):
                raise Failure(f"gpuops_hooks_scripts: the hooks would pass over a file named {name}; rename it")
            if (place := f"{hook}.d/{name}") in found:
                raise Failure(f"gpuops_hooks_scripts has two {hook} scripts named {name}")
            found[place] = read(path, "gpuops_hooks_scripts")
    return found


def of_repair(settings: Settings) -> str | None:
    return read(settings.repair_script, "gpuops_repair_script") if settings.repair_script else None
