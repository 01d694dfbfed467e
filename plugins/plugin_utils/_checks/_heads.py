"""What a cluster with a backup controller must satisfy."""

from __future__ import annotations

from pathlib import PurePosixPath

from ...module_utils._shared.errors import Failure
from .._model._inventory import HEAD, Inventory
from .._model._slurm_values import Values


def shared_directory(inventory: Inventory) -> str | None:
    return Values(inventory.shared.slurm_conf).get("StateSaveLocation") if inventory.heads[1:] else None


def check(inventory: Inventory) -> None:
    if not inventory.heads[1:]:
        return
    settings = inventory.shared
    if not settings.manage_slurm:
        raise Failure(
            f"a cluster that we only join takes one host in {HEAD}; put its backup controller into slurm_login"
        )
    if "SlurmctldHost" in Values(settings.slurm_conf):
        raise Failure(f"with two hosts in {HEAD}, take SlurmctldHost out of gpuops_slurm_conf")
    if not (state := shared_directory(inventory)):
        raise Failure(
            f"two hosts in {HEAD} need one state directory that both see, on storage that neither of them serves; "
            "set StateSaveLocation in gpuops_slurm_conf"
        )
    for share in (share for share in settings.nfs_shares if share["state"] == "present"):
        server = share["server"] or inventory.first_head
        for path in (state, "/home") if server in inventory.heads else ():
            if PurePosixPath(path).is_relative_to(share["path"]):
                raise Failure(
                    f"gpuops_nfs_shares has {server} serve {path}, which would be lost with it; use another server"
                )
