"""What the variables for users and shared directories must satisfy."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._shared.errors import Failure
from .._model._settings import Settings

LOGIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,31}")
PUBLIC_KEY = re.compile(r"(.* )?(ssh-|ecdsa-|sk-)\S+ [A-Za-z0-9+/=]{40,}( .*)?")
FIRST_UID = 1000


def check(settings: Settings) -> None:
    _check_users(settings.users)
    for name in (name for name in (*settings.pam_admins, *settings.pam_admin_groups) if not LOGIN_NAME.fullmatch(name)):
        raise Failure(f"gpuops_pam_admins or gpuops_pam_admin_groups has {name!r:.60}, which is no name")
    for share in settings.nfs_shares:
        texts = (share["path"], share["server"] or "-", share["export_options"], share["mount_options"])
        if not all(re.fullmatch(r"[\w/.,:=@+-]+", text) for text in texts) or not share["path"].strip("/"):
            raise Failure(
                f"gpuops_nfs_shares: {share['path']} must be a directory, and no value may hold a space or a quote"
            )


def _check_users(users: list[dict[str, Any]]) -> None:
    names, uids = set(), set()
    for user in users:
        where = f"gpuops_users: {user['name']!r:.60}"
        if not LOGIN_NAME.fullmatch(user["name"]) or user["name"] in ("root", "slurm", "munge"):
            raise Failure(f"{where} cannot be a user's name")
        if user["state"] == "present" and (user["uid"] or 0) < FIRST_UID:
            raise Failure(f"{where} needs a uid of {FIRST_UID} or more")
        if user["name"] in names or (user["state"] == "present" and user["uid"] in uids):
            raise Failure(f"{where} has the name or the uid of an earlier entry")
        names.add(user["name"])
        uids.add(user["uid"])
        if not all(PUBLIC_KEY.fullmatch(key.strip()) for key in user["ssh_keys"]):
            raise Failure(f"{where} has an entry in ssh_keys that is not one line of a .pub file")
