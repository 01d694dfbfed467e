#!/usr/bin/python
# Copyright: The gpuops.slurm maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _run_cached
short_description: Private. Run another module of this collection from the host's cache
description:
  - This module is private to the collection, and can change in any release. Use the roles.
  - Ansible would pack, send and compile each module anew, which is most of what an
    unchanged task costs. Here a host gets all their code once, and keeps it under C(/run) until it reboots.
  - With C(gpuops_module_cache=false), or without root, modules run in Ansible's usual way.
author:
  - The gpuops.slurm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - gpuops.slurm._common
options:
  module:
    description: The module's name within the collection.
    type: str
    required: true
  arguments:
    description: Its arguments.
    type: dict
    required: true
  digest:
    description: The hash of the code, which names its directory.
    type: str
    required: true
  archive:
    description: The code, as a zip file in base64.
    type: str
"""

import sys

# Read from a pipe, Python would import from the working directory first.
if "" in sys.path:
    sys.path.remove("")

import io
import json
import os
import runpy

# Ansible fills this in. Since the module imports nothing of Ansible's, it is sent as it is.
GIVEN = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""
CACHE = "/run/gpuops-modules"
KEPT_VERSIONS = 4  # administrators may differ in theirs


def store(directory: str, archive: str) -> None:
    import base64
    import shutil
    import tempfile
    import zipfile

    os.makedirs(CACHE, 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE, prefix=".") as scratch:
        zipfile.ZipFile(io.BytesIO(base64.b64decode(archive))).extractall(f"{scratch}/new")
        os.rename(f"{scratch}/new", directory)
    versions = [entry.path for entry in os.scandir(CACHE) if not entry.name.startswith(".")]
    for old in sorted(versions, key=os.path.getmtime)[:-KEPT_VERSIONS]:
        shutil.rmtree(old, ignore_errors=True)


def obstacle(directory: str, archive: str | None) -> str:
    if os.geteuid() != 0:
        return "unusable"
    if os.path.isdir(directory):
        return ""
    if archive is None:
        return "empty"
    try:
        store(directory, archive)
    except OSError:  # a full disk, or another run was quicker
        return "unusable"
    return ""


def main() -> None:
    given = json.loads(GIVEN)
    directory = f"{CACHE}/{given['digest']}"
    if why := obstacle(directory, given.get("archive")):
        print(json.dumps({"cache": why}))
        return
    from_ansible = {name: value for name, value in given.items() if name.startswith("_ansible_")}
    from_ansible["_ansible_module_name"] = f"gpuops.slurm.{given['module']}"
    # As Ansible's guide runs a module by hand: no options, and the arguments on standard input.
    arguments = json.dumps({"ANSIBLE_MODULE_ARGS": {**given["arguments"], **from_ansible}})
    sys.argv, sys.stdin = [given["module"]], io.TextIOWrapper(io.BytesIO(arguments.encode()))
    sys.path.insert(0, directory)
    runpy.run_module(f"ansible_collections.gpuops.slurm.plugins.modules.{given['module']}", run_name="__main__")


if __name__ == "__main__":
    main()
