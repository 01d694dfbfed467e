"""PreConf in the roots that do not get Slurm's files from the controller: jails and images."""

from __future__ import annotations

from pathlib import Path
from typing import TypedDict

from .._system import _files, _roots
from .._system._host import Host
from ._slurm.install import CONFIGURATION
from ._slurm.plugstack import with_lines
from ._spank import PLUGIN


class Parameters(TypedDict):
    state: str
    roots: list[str]
    image: bool
    plugstack: list[str]


def converge(host: Host, parameters: Parameters) -> None:
    present = parameters["state"] == "present"
    for root in _roots.every(parameters["roots"])[0 if parameters["image"] else 1 :]:
        plugin, plugstack = _roots.within(root, PLUGIN), _roots.within(root, CONFIGURATION / "plugstack.conf")
        if present:
            host.file(plugin, _files.read(PLUGIN), save_original=False)
        before = _files.read_text(plugstack)
        if (after := with_lines(before, parameters["plugstack"] if present else [])) != before:
            host.file(plugstack, after, like=_files.permissions(plugstack))
        if not present and root != Path("/"):
            host.file(plugin, None, save_original=False)
