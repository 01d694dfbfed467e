"""Groups nodes by their leaf switches, and finds those that are cabled otherwise than their peers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...module_utils._components._records import Record
from ...module_utils._shared import hostlist
from ...module_utils._system._hardware import Port

Leaves = frozenset[str]
SMALL_SHARE = 5  # a fifth of a group. More nodes than that are cabled so on purpose


class Group(NamedTuple):
    name: str
    hosts: list[str]
    rails: dict[str, str]  # the name of the leaf that most of its nodes have


def _leaves(record: Record) -> Leaves:
    return frozenset(leaf["id"] for leaf in record.get("leaves", {}).values())


def groups(records: Mapping[str, Record]) -> list[Group]:
    """A node joins the group that has most of its leaves. Its other leaves stay out, so no groups merge."""
    alike: dict[Leaves, list[str]] = {}
    for host in sorted(records, key=hostlist.natural_order):
        if leaves := _leaves(records[host]):
            alike.setdefault(leaves, []).append(host)
    members: list[list[str]] = []
    holders: dict[str, list[int]] = {}  # by leaf, the groups that have it
    for leaves in sorted(
        alike, key=lambda leaves: (-len(alike[leaves]), -len(leaves), _moved(records[alike[leaves][0]]))
    ):
        shared = Counter(group for leaf in sorted(leaves) for group in holders.get(leaf, ()))
        before = {leaf.get("was") for leaf in records[alike[leaves][0]]["leaves"].values()}
        best = max(
            shared,
            key=lambda group: (shared[group], any(group in holders.get(its or "", ()) for its in before)),
            default=-1,
        )
        # With two rails, a wrong cable leaves a node halfway between two groups.
        straddles = len(alike[leaves]) == 1 and leaves <= holders.keys()
        if 2 * shared[best] + straddles > len(leaves):
            members[best] += alike[leaves]
        else:
            for leaf in leaves:
                holders.setdefault(leaf, []).append(len(members))
            members.append(list(alike[leaves]))
    return _named(members, records)


def _moved(record: Record) -> int:
    return sum("was" in leaf for leaf in record["leaves"].values())


def switch_names(records: Mapping[str, Record]) -> dict[str, str]:
    """By id. Many switches call themselves by their model, and those are named by their ids."""
    own = {leaf["id"]: leaf["name"] for record in records.values() for leaf in record.get("leaves", {}).values()}
    short = {key: re.sub(r"^MF0;([^:]+):.*", r"\1", name) for key, name in own.items()}
    uses = Counter(short.values())
    return {
        key: name
        if uses[name] == 1 and re.fullmatch(r"[A-Za-z][\w.-]{0,50}", name, re.ASCII)
        else "switch-" + re.sub("[^0-9A-Za-z]", "", key.removeprefix("0x"))[:40]
        for key, name in short.items()
    }


def _votes(hosts: Sequence[str], records: Mapping[str, Record]) -> dict[str, Counter[str]]:
    """By rail, how many nodes have each switch. In a tie, a switch that a node has left goes first."""
    found: dict[str, Counter[str]] = {}
    leaves = [item for host in hosts for item in records[host]["leaves"].items()]
    left = {(rail, leaf.get("was")) for rail, leaf in leaves}
    for rail, leaf in sorted(leaves, key=lambda item: (item[0], (item[0], item[1]["id"]) not in left)):
        found.setdefault(rail, Counter())[leaf["id"]] += 1
    return found


def _named(members: list[list[str]], records: Mapping[str, Record]) -> list[Group]:
    """Each after the first of its leaves that no other group has."""
    names = switch_names(records)
    rails = [
        {rail: names[votes.most_common(1)[0][0]] for rail, votes in _votes(hosts, records).items()} for hosts in members
    ]
    uses = Counter(name for own in rails for name in set(own.values()))
    found = (
        Group(
            next((name for name in own.values() if uses[name] == 1), f"group{number}"),
            sorted(hosts, key=hostlist.natural_order),
            own,
        )
        for number, (hosts, own) in enumerate(zip(members, rails), 1)
    )
    return sorted(found, key=lambda group: hostlist.natural_order(group.hosts[0]))


def faults(records: Mapping[str, Record], ports: Mapping[str, Sequence[Port]]) -> dict[str, list[str]]:
    """By host. `ports` has the rates of the hosts that have just been asked."""
    found: dict[str, list[str]] = {}
    names, grouped = switch_names(records), groups(records)
    in_use = {name for group in grouped for name in group.rails.values()}
    for group in grouped:
        for host, text in _wrong_cables(group, records, names, in_use, ports.keys()):
            found.setdefault(host, []).append(text)
    unplaced = [host for host, record in records.items() if not record.get("leaves")]
    for hosts in (*(group.hosts for group in grouped), unplaced):
        for host, text in _slow_links(hosts, records, ports):
            found.setdefault(host, []).append(text)
    return found


def _wrong_cables(
    group: Group,
    records: Mapping[str, Record],
    names: Mapping[str, str],
    in_use: Collection[str],
    asked: Collection[str],
) -> Iterator[tuple[str, str]]:
    for rail, votes in _votes(group.hosts, records).items():
        if ":" not in rail or len(votes) == 1:  # the two cables of a bond may go either way round
            continue
        usual, most = votes.most_common(1)[0]
        leaves = {host: records[host]["leaves"][rail] for host in group.hosts if rail in records[host]["leaves"]}
        is_known = most > 1 or any(leaf.get("was") == usual for leaf in leaves.values())
        is_confirmed = any(leaf["id"] == usual for host, leaf in leaves.items() if host in asked)
        for host, leaf in leaves.items():
            if names[leaf["id"]] not in in_use and not (is_confirmed and host in asked):
                continue  # the leaf may have been replaced, and some records may be older than that
            lead = f"{rail} is cabled to {names[leaf['id']]}"
            if not is_known and len(leaves) == 2 and all(its in asked for its in leaves):
                (other,) = leaves.keys() - {host}
                yield host, f"{lead}, and that of {other} to {names[leaves[other]['id']]}; one of the two is wrong"
            elif is_known and leaf["id"] != usual and votes[leaf["id"]] <= max(len(leaves) // SMALL_SHARE, 1):
                yield host, f"{lead}, and that of its peers to {names[usual]}"


def _slow_links(
    hosts: Sequence[str], records: Mapping[str, Record], ports: Mapping[str, Sequence[Port]]
) -> Iterator[tuple[str, str]]:
    def build(host: str) -> object:
        record = records[host]
        return (
            [gpu["model"] for gpu in record["gpus"]],
            record.get("adapters"),
            [port["name"] for port in record.get("ports", ())],
        )

    rates: dict[tuple[object, ...], Counter[float]] = {}
    for host in (host for host in hosts if "like" not in records[host]):
        for port in records[host].get("ports", ()):
            rates.setdefault((repr(build(host)), port["name"]), Counter())[port["rate"]] += 1
    for host in (host for host in hosts if host in ports):
        for port in ports[host]:
            votes = rates.get((repr(build(host)), port["name"]), Counter())
            if port["rate"] < (usual := max(votes, key=lambda rate: (votes[rate], rate), default=0)):
                yield host, f"{port['name']} runs at {port['rate']:g} Gb/s, and that of its peers at {usual:g}"
