"""Accounts, users and QOS. Only what is declared is touched."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._shared.errors import Failure
from ..._system._commands import attempt, complaint, run
from ..._system._host import Host
from . import limits
from .limits import OF_ASSOCIATIONS, OF_QOS, Limits

Entry = Mapping[str, Any]
Declared = Mapping[str, Sequence[Entry]]
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}")
KINDS = ("qos", "accounts", "users")
ADMIN_LEVELS = {"none": "None", "operator": "Operator", "administrator": "Administrator"}


def check(declared: Mapping[str, Sequence[Entry]]) -> None:
    for kind, known in (("qos", OF_QOS), ("accounts", OF_ASSOCIATIONS), ("users", OF_ASSOCIATIONS)):
        seen = set()
        for entry in declared[kind]:
            where = f"{entry['name']} in {kind}"
            names = [
                entry["name"],
                entry.get("parent"),
                entry.get("default_qos"),
                *(entry.get("qos") or ()),
                *entry.get("accounts", ()),
            ]
            for name in (name for name in names if name is not None and not NAME.fullmatch(name)):
                raise Failure(f"{where}: {name!r:.60} cannot be a name in Slurm's accounting")
            if (key := (entry["name"].lower(), entry["state"], *entry.get("accounts", ()))) in seen:
                raise Failure(f"{where} is declared twice")
            seen.add(key)
            if kind == "users" and entry["state"] == "present" and not entry["accounts"]:
                raise Failure(f"{where} needs one or more accounts")
            if entry.get("admin") not in (None, *ADMIN_LEVELS):
                raise Failure(f"admin of {where} must be one of {', '.join(ADMIN_LEVELS)}")
            limits.wanted(entry["limits"], known, where)


def converge(host: Host, parameters: Mapping[str, Any]) -> dict[str, Any]:
    check(parameters)
    shown = attempt("scontrol", "show", "config")
    settings = dict(re.findall(r"(?m)^(\w+) += (.*)", shown.stdout))
    accounted = "slurmdbd" in settings.get("AccountingStorageType", "")
    if not accounted and not host.check_mode:
        why = complaint(shown) if shown.returncode else "set gpuops_accounting_state=present"
        raise Failure(f"this cluster has no accounting: {why}")
    ledger = Ledger(host, settings.get("ClusterName", ""), exists=accounted)
    present, absent = (
        {kind: [e for e in parameters[kind] if e["state"] == state] for kind in KINDS}
        for state in ("present", "absent")
    )
    ledger.refuse_unknown_names(present, absent)
    ledger.add_qos(present["qos"])
    # One that stops preempting goes first, since Slurm refuses a loop.
    for entry in sorted(present["qos"], key=lambda entry: bool(limits.preempted_by(entry))):
        ledger.qos(entry)
    for entry in _parents_first(present["accounts"]):
        ledger.account(entry)
    for entry in present["users"]:
        ledger.user(entry)
    ledger.remove(absent)
    limited = any(entry["limits"] for entries in present.values() for entry in entries)
    if accounted and limited and not host.check_mode and "limits" not in settings["AccountingStorageEnforce"]:
        host.warnings.append("these limits are not enforced; set AccountingStorageEnforce to limits,qos")
    preempts = any(map(limits.preempted_by, present["qos"]))
    if accounted and preempts and not host.check_mode and settings.get("PreemptType") != "preempt/qos":
        host.warnings.append("no QOS preempts another until slurm.conf has PreemptType=preempt/qos")
    return {}


def _names_in(entry: Entry, kind: str) -> Sequence[str | None]:
    """The accounts or the QOS that an entry refers to."""
    if kind == "accounts":
        return (*entry.get("accounts", ()), entry.get("parent"))
    return (*(entry["qos"] or ()), entry["default_qos"]) if "default_qos" in entry else limits.preempted_by(entry)


def _parents_first(accounts: Sequence[Entry]) -> list[Entry]:
    ordered: list[Entry] = []
    waiting = list(accounts)
    while waiting:
        names = {entry["name"].lower() for entry in waiting}
        if not (ready := [entry for entry in waiting if (entry["parent"] or "").lower() not in names]):
            raise Failure(f"the accounts {', '.join(sorted(names))} are one another's parents")
        ordered += ready
        waiting = [entry for entry in waiting if entry not in ready]
    return ordered


def _table(*what: str, fields: Iterable[str]) -> list[dict[str, str]]:
    listing = run(
        "sacctmgr", "--noheader", "--parsable2", "show", *what, f"format={','.join(names := list(fields))}", timeout=300
    )
    return [dict(zip(names, line.split("|"))) for line in listing.splitlines()]


class Ledger:
    """Slurm keeps the names of accounts and QOS in lower case, and by default those of users too."""

    def __init__(self, host: Host, cluster: str, *, exists: bool) -> None:
        self.host, self.cluster = host, f"cluster={cluster}"
        fields = ("Account", "User", "Partition", "ParentName", "QOS", "DefaultQOS", *OF_ASSOCIATIONS)
        # Without what each inherits.
        rows = _table("associations", self.cluster, "WOPLimits", fields=fields) if exists else []
        self.associations = {(row["Account"], row["User"].lower()): row for row in rows if not row["Partition"]}
        self.qoses = {row["Name"]: row for row in (_table("qos", fields=("Name", *OF_QOS)) if exists else ())}
        rows = _table("users", fields=("User", "DefaultAccount", "AdminLevel")) if exists else []
        self.users = {row["User"].lower(): row for row in rows}

    def refuse_unknown_names(self, present: Declared, absent: Declared) -> None:
        """Before any change, and so in check mode too."""
        existing = {"accounts": {"root", *(name for name, _ in self.associations)}, "qos": {"normal", *self.qoses}}
        for kind, noun in (("accounts", "account"), ("qos", "QOS")):
            added, removed = ({entry["name"].lower() for entry in side[kind]} for side in (present, absent))
            known = (existing[kind] | added) - removed
            for entry in (entry for entries in present.values() for entry in entries):
                for name in filter(None, _names_in(entry, kind)):
                    if name.lower() not in known:
                        close = difflib.get_close_matches(name.lower(), known, n=1)
                        hint = f"; did you mean {close[0]}?" if close else "; declare it"
                        raise Failure(f"{entry['name']} names the {noun} {name}, which does not exist{hint}")

    def _do(self, change: str, *command: str) -> None:
        if self.host.intend(change):
            result = attempt("sacctmgr", "--immediate", *command, timeout=300)
            if result.returncode:
                raise Failure(f"cannot {change}: {' '.join((result.stderr + result.stdout).split())[:600]}")

    def _settle(self, what: str, where: Sequence[str], want: Limits, have: Limits) -> None:
        if changed := limits.differences(want, have):
            before, after = (
                "".join(f"{key}={side.get(key, limits.CLEAR)}\n" for key in changed) for side in (have, changed)
            )
            self.host.diff(what, before, after)
            self._do(
                f"set {' '.join(limits.arguments(changed))} of {what}",
                "modify",
                *where,
                "set",
                *limits.arguments(changed),
            )

    def _add(self, what: str, *command: str) -> None:
        self.host.diff(what, "absent\n", "present\n")
        self._do(f"add {what}", "add", *command)

    def add_qos(self, entries: Sequence[Entry]) -> None:
        """All of them first, since one may preempt another."""
        for name in (name for entry in entries if (name := entry["name"].lower()) not in self.qoses):
            self._add(f"QOS {name}", "qos", f"name={name}")

    def qos(self, entry: Entry) -> None:
        row = self.qoses.get(name := entry["name"].lower())
        want = limits.wanted(entry["limits"], OF_QOS, name)
        self._settle(f"QOS {name}", ("qos", "where", f"name={name}"), want, limits.actual(row, OF_QOS) if row else {})

    def _association(self, what: str, where: Sequence[str], entry: Entry, row: Mapping[str, str] | None) -> None:
        want = limits.wanted(entry["limits"], OF_ASSOCIATIONS, what)
        have = limits.actual(row, OF_ASSOCIATIONS) if row else {}
        for key, value in (
            ("QOS", entry["qos"] and ",".join(sorted(entry["qos"]))),
            ("DefaultQOS", entry["default_qos"]),
        ):
            if value:
                want[key] = value.lower()
                have.update({key: ",".join(sorted(row[key].split(",")))} if row and row[key] else {})
        self._settle(what, where, want, have)

    def account(self, entry: Entry) -> None:
        name, parent = entry["name"].lower(), (entry["parent"] or "").lower()
        where = ("account", "where", f"name={name}", self.cluster)
        if not (row := self.associations.get((name, ""))):
            self._add(f"account {name}", "account", f"name={name}", self.cluster, f"parent={parent or 'root'}")
        elif parent:
            self._settle(f"account {name}", where, {"Parent": parent}, {"Parent": row["ParentName"]})
        self._association(f"account {name}", where, entry, row)

    def user(self, entry: Entry) -> None:
        name, accounts = entry["name"], [account.lower() for account in entry["accounts"]]
        for account in accounts:
            what, which = f"user {name} in {account}", (f"name={name}", f"account={account}", self.cluster)
            if not (row := self.associations.get((account, name.lower()))):
                self._add(what, "user", *which)
            self._association(what, ("user", "where", *which), entry, row)
        have = self.users.get(name.lower(), {"DefaultAccount": accounts[0], "AdminLevel": "None"})
        where = ("user", "where", f"name={name}")
        self._settle(f"user {name}", (*where, self.cluster), {"DefaultAccount": accounts[0]}, have)
        if entry["admin"]:
            self._settle(f"user {name}", where, {"AdminLevel": ADMIN_LEVELS[entry["admin"]]}, have)

    def remove(self, absent: Mapping[str, Sequence[Entry]]) -> None:
        for entry in absent["users"]:
            name, named = entry["name"], {account.lower() for account in entry["accounts"]}
            its = sorted(
                account
                for account, user in self.associations
                if user == name.lower() and (not named or account in named)
            )
            if its:
                self._delete(
                    f"user {name} from {', '.join(its)}",
                    "user",
                    f"name={name}",
                    f"account={','.join(its)}",
                    self.cluster,
                )
                self.associations = {
                    key: row for key, row in self.associations.items() if key[1] != name.lower() or key[0] not in its
                }
        leaving = {entry["name"].lower() for entry in absent["accounts"]} & {
            account for account, _ in self.associations
        }
        for name in sorted(leaving):
            # Slurm would take its members and its sub-accounts with it.
            inside = [user for account, user in self.associations if account == name and user]
            inside += [
                key[0] for key, row in self.associations.items() if row["ParentName"] == name and key[0] not in leaving
            ]
            if inside:
                raise Failure(f"the account {name} still has {', '.join(inside[:8])}; declare those absent too")
        if leaving:
            self._delete(
                f"account {', '.join(sorted(leaving))}", "account", f"name={','.join(sorted(leaving))}", self.cluster
            )
        for name in sorted({entry["name"].lower() for entry in absent["qos"]} & self.qoses.keys()):
            self._delete(f"QOS {name}", "qos", f"name={name}")

    def _delete(self, what: str, kind: str, *which: str) -> None:
        self.host.diff(what, "present\n", "absent\n")
        self._do(f"remove {what}", "delete", kind, "where", *which)
