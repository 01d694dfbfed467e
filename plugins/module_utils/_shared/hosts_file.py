"""Puts the cluster's names into /etc/hosts, and takes them out again. The site's own lines stay.

A host with cloud-init also runs this file by itself at each boot, so it imports nothing of the collection.
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path

HOSTS = Path("/etc/hosts")
BEGIN = "# BEGIN cluster hosts. Managed by gpuops.slurm; edits in this block are overwritten.\n"
END = "# END cluster hosts\n"
REPLACED = "# gpuops.slurm replaced: "

_BLOCK = re.compile(r"^# BEGIN cluster hosts\..*\n(?:.*\n)*?# END cluster hosts.*\n?", re.MULTILINE)
_REPLACEMENT = re.compile(rf"^.*{re.escape(REPLACED)}", re.MULTILINE)


def without_cluster(text: str) -> str:
    return _REPLACEMENT.sub("", _BLOCK.sub("", text))


def with_cluster(text: str, table: str, own_names: list[str]) -> str:
    """`table` has a line per host. None of `own_names` is left on a loopback address.

    A job that advertises its node's name to its peers would otherwise advertise 127.0.1.1.
    """
    own = {name.lower() for name in own_names}
    lines, full_names = [], []
    for line in re.findall(r".*\n|.+", without_cluster(text)):  # splitlines also breaks at other characters
        address, *names = line.partition("#")[0].split() or [""]
        loopback = address.startswith("127.") or address == "::1"
        ours = [name for name in names if loopback and name.lower().partition(".")[0] in own]
        others = [name for name in names if name not in ours]
        if ours:
            full_names += [name for name in ours if "." in name]
            lines.append(f"{address}\t{' '.join(others)} " if others else "")
            lines.append(REPLACED)
        lines.append(line if line.endswith("\n") else line + "\n")
    rows = (_with_full_names(row, own, full_names) for row in table.splitlines())
    return "".join([*lines, BEGIN, *rows, END])


def _with_full_names(row: str, own: set[str], full_names: list[str]) -> str:
    """The first name of an address is what `hostname -f` prints, and that must not change."""
    address, *names = row.split()
    if names[0].lower() in own:
        names = list(dict.fromkeys(full_names + names))
    return f"{address}\t{' '.join(names)}\n"


def write(table: str, own_names: list[str]) -> None:
    """At boot. The file is written in place, since it may be a bind mount."""
    before = HOSTS.read_text(errors="surrogateescape") if HOSTS.exists() else ""
    HOSTS.write_text(with_cluster(before, table, own_names), errors="surrogateescape")


if __name__ == "__main__":
    cluster = json.loads(Path(sys.argv[1]).read_bytes())
    write(cluster["table"], cluster["own_names"])
