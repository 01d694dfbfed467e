"""On the head: makes the members of groups the users of Slurm's accounts. It removes only those whom it has added."""

from __future__ import annotations

import grp
import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from . import files, locks, paths, programs, slurm
from .errors import Failure

FORMAT = 1
SECONDS = 300
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}")
Pair = tuple[str, str]  # an account, and a user as Slurm keeps the name


class Changes(NamedTuple):
    add: list[Pair]
    remove: list[Pair]
    warnings: list[str]


def members_of(group: str) -> list[str]:
    try:
        return grp.getgrnam(group).gr_mem
    except KeyError:
        return []


def decide(
    settings: Mapping[str, Any], members: Callable[[str], Iterable[str]], existing: set[Pair], ours: set[Pair]
) -> Changes:
    """What the inventory declares of a user goes before the groups."""
    changes = Changes([], [], [])
    for account, groups in settings["groups"].items():
        found = {group: set(members(group)) for group in groups}
        empty = [group for group, names in found.items() if not names]
        changes.warnings.extend(f"the group {its} is unknown or empty, so nobody leaves {account}" for its in empty)
        names = {name.lower(): name for own in found.values() for name in own}
        odd = sorted(name for name in names if not NAME.fullmatch(name))
        changes.warnings.extend(f"{name!r:.80} cannot be a name in Slurm's accounting" for name in odd)
        declared = {
            user["name"].lower()
            for user in settings["users"]
            if account in map(str.lower, user["accounts"]) or not user["accounts"]
        }
        present = {user for its, user in existing if its == account}
        changes.add.extend((account, names[name]) for name in sorted(names.keys() - present - declared - set(odd)))
        left = () if empty else sorted(present - names.keys() - declared)
        changes.remove.extend((account, user) for user in left if (account, user) in ours)
    return changes


def main(arguments: Sequence[str]) -> int:
    try:
        with locks.held(locks.GROUP_MEMBERS):
            done, warnings = _synchronise(dry_run="--dry-run" in arguments)
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1
    if "--json" in arguments:
        print(json.dumps({"changes": done, "warnings": warnings}))
    else:
        sys.stdout.writelines(f"{line}\n" for line in (*done, *warnings))
    return 0


def _sacctmgr(*words: str) -> str:
    return programs.run("sacctmgr", "--immediate", "--noheader", "--parsable2", *words, seconds=SECONDS)


def _synchronise(*, dry_run: bool) -> tuple[list[str], list[str]]:
    cluster, note = f"cluster={slurm.setting('ClusterName')}", paths.STATE / "group-members.json"
    rows = (line.split("|") for line in _sacctmgr("show", "associations", cluster, "format=Account,User").splitlines())
    existing = {(row[0], row[1].lower()) for row in rows if len(row) == 2 and row[1]}
    ours = {(account, user) for account, user in files.load(note).get("added", [])} & existing
    changes = decide(files.load(paths.CONFIGURATION / "account-groups.json"), members_of, existing, ours)
    done = [f"add user {user} in {account}" for account, user in changes.add]
    if dry_run:
        return [*done, *(f"remove user {user} from {account}" for account, user in changes.remove)], changes.warnings
    added = {(account, user.lower()) for account, user in changes.add}
    files.save(note, {"format": FORMAT, "added": sorted(ours | added)}, 0o600, durable=True)
    for account, user in changes.add:
        _sacctmgr("add", "user", f"name={user}", f"account={account}", cluster)
    for user in sorted({user for _, user in changes.remove}):
        leaving = [its for its, name in changes.remove if name == user]
        others = sorted(its for its, name in existing | added if name == user and its not in leaving)
        account = ",".join(leaving)
        try:
            _remove(user, leaving, others, cluster)
            done.append(f"remove user {user} from {account}")
        except Failure as failure:  # Slurm refuses while the user has jobs there
            changes.warnings.append(f"{user} stays in {account} for now: {failure}")
    return done, changes.warnings


def _remove(user: str, leaving: Sequence[str], others: Sequence[str], cluster: str) -> None:
    """Slurm lets go of a default account only together with all the user's others."""
    which = ("user", "where", f"name={user}", cluster)
    if others and _sacctmgr("show", *which[:3], "format=DefaultAccount").strip() in leaving:
        _sacctmgr("modify", *which, "set", f"DefaultAccount={others[0]}")
    _sacctmgr("delete", *which, f"account={','.join(leaving)}")
