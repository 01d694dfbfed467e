"""Who serves each shared directory, and to whom."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePosixPath

from ...module_utils._components._records import Record
from ...module_utils._shared.errors import Failure
from .._model._inventory import Inventory
from ._types import Shares


def plan(inventory: Inventory, records: Mapping[str, Record]) -> Shares:
    found = []
    for share in inventory.shared.nfs_shares:
        server, path = share["server"] or inventory.first_head, share["path"].rstrip("/")
        if ":" not in server and (server not in records or server not in inventory.slurm_hosts):
            raise Failure(
                f"gpuops_nfs_shares: {server} is no host of Slurm's that a run has reached, and not HOST:/PATH"
            )
        source = server if ":" in server else f"{records[server]['address']}:{path}"
        found.append({**share, "path": path, "server": server, "source": source})
    return Shares(
        all=found,
        servers=sorted({share["server"] for share in found if ":" not in share["server"]}),
        clients={host: record["address"] for host, record in records.items()} if found else {},
    )


def server_of(path: str, shares: Shares) -> str | None:
    """The host of ours that exports it. Only there can root write to it, since clients are squashed."""
    present = (share for share in shares.all if share["state"] == "present")
    holders = [share for share in present if PurePosixPath(path).is_relative_to(share["path"])]
    nearest = max(holders, key=lambda share: len(share["path"]), default=None)
    return nearest["server"] if nearest and nearest["server"] in shares.servers else None
