"""Reads Slurm's configuration files far enough to tell two of them apart."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._shared import hostlist
from ..._shared.errors import Failure

_PAIR = re.compile(r'(\w+)\s*=\s*("[^"]*"|\S*)')


def lines(text: str) -> Iterator[list[tuple[str, str]]]:
    """Each line's settings, with keys in lower case as Slurm ignores their case."""
    for line in text.replace("\\\n", " ").splitlines():
        pairs = _PAIR.findall(re.split(r"(?<!\\)#", line)[0])
        if pairs:
            yield [(key.lower(), value.strip('"')) for key, value in pairs]


def settings(text: str) -> dict[str, list[str]]:
    """Every value of every key, apart from node and partition lines."""
    found: dict[str, list[str]] = {}
    for pairs in lines(text):
        if pairs[0][0] not in ("nodename", "partitionname"):
            for key, value in pairs:
                found.setdefault(key, []).append(value)
    return found


def nodes(text: str) -> dict[str, list[dict[str, str]]]:
    """The lines of slurm.conf or gres.conf that are about each node."""
    found: dict[str, list[dict[str, str]]] = {}
    for (key, names), *pairs in lines(text):
        if key == "nodename":
            try:
                expanded = hostlist.expand(names)
            except Failure:  # a file that was edited by hand may hold anything
                expanded = [names]
            for name in expanded:
                found.setdefault(name, []).append(dict(pairs))
    return found


def partitions(text: str) -> dict[str, dict[str, str]]:
    return {pairs[0][1]: dict(pairs[1:]) for pairs in lines(text) if pairs[0][0] == "partitionname"}


def node_hosts(text: str, *keys: str) -> dict[str, str]:
    """For each node, the first of these keys that its line has, such as nodeaddr, or else its name."""
    found: dict[str, str] = {}
    for line in map(dict, lines(text)):
        if next(iter(line)) == "nodename" and line["nodename"].upper() != "DEFAULT":
            hosts = next((line[key] for key in keys if key in line), line["nodename"])
            found.update(zip(hostlist.expand(line["nodename"]), hostlist.expand(hosts)))
    return found
