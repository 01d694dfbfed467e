"""Adds our settings to someone else's Slurm, by one include line, and takes them out again."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import TypedDict

from ..._shared import hostlist
from ..._shared.errors import Failure
from ..._system import _commands, _files
from ..._system._commands import attempt, complaint, wait_for
from ..._system._host import Host, marked_json
from .. import _records
from .._records import Record
from . import client, impact, syntax
from . import release as releases
from .foreign import OUR_PLUGSTACK, OURS, Location, with_includes

# A bare name, which a configless controller sends along. The plugins' file is each host's own.
LINES = {"slurm.conf": f"Include {OURS}", "plugstack.conf": f"include {OUR_PLUGSTACK}"}
BREAK_ADDED = " # gpuops.slurm also ended the line above"
RECONFIGURE = "slurm.reconfigure"
ANSWER_SECONDS = 120


class Parameters(TypedDict):
    location: Location
    included: str
    plugstack: str
    prepared: list[str]  # the nodes that have the hooks
    is_head: bool
    leave_shared: bool
    changed: bool  # whether any host's files have changed
    leave: bool
    records: dict[str, Record]


def without_line(text: str, line: str) -> str:
    """Undoes `with_line`, byte for byte."""
    ours = re.escape(line)
    text = re.sub(rf"\n{ours}{re.escape(BREAK_ADDED)}\n\Z", "", text)
    return re.sub(rf"(?m)^{ours}(?:{re.escape(BREAK_ADDED)})?(?:\r?\n|\Z)", "", text)


def with_line(text: str, line: str) -> str:
    """It goes last, since the last value of a key counts. Slurm cannot read an include line that has no line break."""
    text = without_line(text, line)
    return f"{text}{line}\n" if text.endswith("\n") or not text else f"{text}\n{line}{BREAK_ADDED}\n"


def prepare(host: Host, parameters: Parameters) -> None:
    Joined(host, parameters).prepare()


def write(host: Host, parameters: Parameters) -> None:
    Joined(host, parameters).write()


def apply(host: Host, parameters: Parameters) -> None:
    Joined(host, parameters).apply()


class Joined:
    def __init__(self, host: Host, parameters: Parameters) -> None:
        self.host, self.parameters, self.location = host, parameters, parameters["location"]
        self.conf = Path(self.location["conf"])
        self.included = self.conf.with_name(OURS)
        _commands.use_slurm(self.location)

    def prepare(self) -> None:
        """On the head, before any host's files change."""
        wanted, before = self.parameters["included"], _files.read_text(self.included)
        if wanted == before and not (wanted and LINES["slurm.conf"] not in _files.read_text(self.conf)):
            return
        site = with_includes(self.conf)
        old, new = ({"slurm.conf": f"{site}\n{text}"} for text in (before, wanted))
        self._spare_unprepared_nodes(impact.new_programs(old, new))
        classes = impact.classes(old, new, releases.of(self.location["version"]))
        self.host.warnings += [impact.in_words(classes)] if self.host.check_mode and classes else []
        if restart := [key for key, kind in classes.items() if kind != impact.RECONFIGURE]:
            self.host.warnings.append(f"{', '.join(restart)} takes effect when you next restart Slurm's daemons")
        with tempfile.TemporaryDirectory() as scratch:
            (candidate := Path(scratch, "slurm.conf")).write_bytes(_files.as_bytes(new["slurm.conf"]))
            if problem := client.unreadable(candidate):
                raise Failure(f"Slurm would refuse our settings, so its files were not changed: {problem}")

    def _spare_unprepared_nodes(self, programs: list[str]) -> None:
        nodes = client.nodes() if programs else {}
        exposed = [name for name in nodes if name not in self.parameters["prepared"]]
        if working := [name for name in exposed if nodes[name].registered]:
            raise Failure(
                f"Slurm's files were not changed: they would name {programs[0]}, which {hostlist.summary(working)} "
                "lacks. Run this on all of Slurm's nodes, without --limit or --tags."
            )
        if exposed:
            self.host.warnings.append(
                f"set up {hostlist.summary(exposed)} too before it takes jobs, or Slurm will drain it"
            )

    def write(self) -> None:
        note = marked_json(1, prefix=self.location["prefix"], conf=str(self.conf))
        self.host.file(_commands.JOINED, None if self.parameters["leave"] else note)
        included, plugstack = self.parameters["included"], self.parameters["plugstack"]
        # A file is there before the line that names it, and goes after it.
        if plugstack:
            self.host.file(OUR_PLUGSTACK, plugstack)
        # A directory that hosts share is the controller's to edit. Other hosts may have no right to, and would race.
        shared = self.parameters["leave_shared"] and _files.on_network(self.conf)
        if not self.location["fetched"] and not shared:
            if included:
                self._include(included)
            else:
                self._edit(self.conf, LINES["slurm.conf"], wanted=False)
            self._edit(self._plugstack_conf(), LINES["plugstack.conf"], wanted=bool(plugstack))
            if not included:
                self.host.file(self.included, None)
        if not plugstack:
            self.host.file(OUR_PLUGSTACK, None)

    def _include(self, text: str) -> None:
        """Every command reads these files, so a fault in them is undone at once."""
        before, changes = _files.read(self.included), len(self.host.changes)
        self.host.file(self.included, text, restarts=self._owed())
        self._edit(self.conf, LINES["slurm.conf"], wanted=True)
        if len(self.host.changes) > changes and not self.host.check_mode and (problem := client.unreadable(self.conf)):
            self._edit(self.conf, LINES["slurm.conf"], wanted=bool(before))
            self.host.file(self.included, before)
            raise Failure(f"Slurm cannot read {self.conf} with our settings, so it is as it was: {problem}")

    def _owed(self) -> str | None:
        return RECONFIGURE if self.parameters["is_head"] else None

    def _plugstack_conf(self) -> Path:
        named = syntax.settings(with_includes(self.conf)).get("plugstackconfig", ["plugstack.conf"])
        return self.conf.parent / named[-1]

    def _edit(self, path: Path, line: str, *, wanted: bool) -> None:
        path, before = path.resolve(), _files.read_text(path)
        made_by_us = self.host.state_directory / "made" / path.relative_to("/")
        after = (with_line if wanted else without_line)(before, line)
        if after == before:
            return
        if not path.exists():
            self.host.file(made_by_us, "", save_original=False)
        if not after and made_by_us.exists():
            self.host.file(path, None, restarts=self._owed(), save_original=False)
            self.host.file(made_by_us, None)
            return
        self.host.edit(path, after, restarts=self._owed())

    def apply(self) -> None:
        """On the head, after every host's files have changed. Its daemons are the site's, and are never restarted."""
        due = self.host.restart_owed(RECONFIGURE) or self.parameters["changed"]
        if due and self.host.intend("reconfigure Slurm"):
            result = attempt("scontrol", "reconfigure", timeout=ANSWER_SECONDS)
            problem = complaint(result) if result.returncode else wait_for(client.controller_problem, ANSWER_SECONDS)
            if problem:
                raise Failure(f"scontrol reconfigure failed: {problem}\nTo take our lines out: -e gpuops_leave=true")
            self.host.restarted(RECONFIGURE)
        _records.save(self.host, self.parameters["records"])
