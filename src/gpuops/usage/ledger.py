"""The ledger of GPU time, in SQLite on the head. docs/usage.md has the format. All times are in seconds."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .. import paths
from ..errors import Failure

FORMAT = 1
OPEN = 1 << 40  # the end of a run that goes on
MILD, FATAL = 1, 2  # a fault that a job may outlive, and one that ends the programs on its GPU
WAIT_SECONDS = 25
SCHEMA = f"""
BEGIN;
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, job INTEGER, submitted INTEGER, started INTEGER, ended INTEGER, gpus REAL, state TEXT,
    uid INTEGER, user TEXT, account TEXT, partition TEXT, idle REAL DEFAULT 0, measured REAL DEFAULT 0,
    hit INTEGER DEFAULT 0, UNIQUE (job, submitted));
CREATE INDEX runs_by_end ON runs (ended);
CREATE TABLE slices (
    run INTEGER, started INTEGER, ended INTEGER, idle REAL, measured REAL, PRIMARY KEY (run, started)) WITHOUT ROWID;
CREATE TABLE fleet (started INTEGER PRIMARY KEY, ended INTEGER, gpus INTEGER, out INTEGER);
CREATE TABLE marks (name TEXT PRIMARY KEY, value);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Run(NamedTuple):
    """Each start of a job is a run of its own, which Slurm knows by the job's id and the time of submission."""

    job: int
    submitted: int
    started: int
    ended: int
    gpus: float  # less the share of its time for which it was suspended
    state: str
    uid: int
    user: str
    account: str
    partition: str


def path() -> Path:
    return paths.STATE / "usage" / "ledger.sqlite"


@contextlib.contextmanager
def opened(*, create: bool = False) -> Iterator[Ledger]:
    if not create and not path().exists():
        raise Failure("nothing is recorded yet; see journalctl -u gpuops-usage-ledger on the head")
    path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with contextlib.closing(sqlite3.connect(path(), timeout=WAIT_SECONDS)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise Failure(f"{path()} was written by a later gpuops; run site")
            if not version and create:
                database.executescript(SCHEMA)
            yield Ledger(database)
    except sqlite3.Error as error:
        raise Failure(f"{path()}: {error}") from error


class Ledger:
    """A caller makes each group of changes inside `with ledger.database`, so that it is stored whole or not at all."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def mark(self, name: str) -> int:
        """How far a source has been read; 0 if it never was."""
        return int(self._value(name) or 0)

    def problem(self, source: str) -> str:
        """Why its last reading failed."""
        return str(self._value(f"problem of {source}") or "")

    def _value(self, name: str) -> int | str | None:
        row = self.database.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set_mark(self, name: str, value: int | str) -> None:
        self.database.execute("REPLACE INTO marks VALUES (?, ?)", (name, value))

    def add_runs(self, runs: Iterable[Run]) -> None:
        changing = ", ".join(f"{name} = excluded.{name}" for name in Run._fields[2:])
        self.database.executemany(
            f"INSERT INTO runs ({', '.join(Run._fields)}) VALUES ({', '.join('?' * len(Run._fields))}) "
            f"ON CONFLICT (job, submitted) DO UPDATE SET {changing}",
            runs,
        )

    def open_runs(self) -> set[tuple[int, int]]:
        return set(self.database.execute("SELECT job, submitted FROM runs WHERE ended = ?", (OPEN,)))

    def close_runs(self, runs: Iterable[tuple[int, int]], at: int) -> None:
        """For those that accounting has lost sight of."""
        self.database.executemany(
            "UPDATE runs SET ended = max(started, ?), state = 'UNKNOWN' WHERE job = ? AND submitted = ?",
            ((at, *run) for run in runs),
        )

    def note_hit(self, job: int, at: float, hit: int) -> None:
        """A fault may be noticed only by the epilog, and so a while after the run's end."""
        self.database.execute(
            "UPDATE runs SET hit = :hit WHERE hit < :hit AND id = "
            "(SELECT id FROM runs WHERE job = :job AND started <= :at AND ended > :at - 3600 ORDER BY started DESC)",
            {"job": job, "at": at, "hit": hit},
        )

    def add_activity(self, job: int, start: int, end: int, idle: float, measured: float) -> None:
        """The GPU seconds of a job between two times. No run gets more of them than it had."""
        query = "SELECT id, max(started, :start), min(ended, :end), gpus FROM runs "
        query += "WHERE job = :job AND started < :end AND ended > :start AND ended > started AND gpus > 0"
        runs = self.database.execute(query, {"job": job, "start": start, "end": end}).fetchall()
        allocated = sum((last - first) * gpus for _, first, last, gpus in runs)
        for run, first, last, gpus in runs:
            share = (last - first) * gpus / max(allocated, measured)
            self._add_slice(run, first, last, idle * share, measured * share)

    def _add_slice(self, run: int, start: int, end: int, idle: float, measured: float) -> None:
        """Slices place a run's figures in time, for periods that cut it. Alike ones of one hour are joined."""
        values = {"run": run, "start": start, "end": end, "idle": idle, "measured": measured}
        more = "idle = idle + :idle, measured = measured + :measured"
        self.database.execute(f"UPDATE runs SET {more} WHERE id = :run", values)
        joined = self.database.execute(
            f"UPDATE slices SET {more}, ended = :end WHERE run = :run AND started >= :start / 3600 * 3600 "
            "AND ended = :start AND (2 * idle > measured) = (2 * :idle > :measured)",
            values,
        )
        if not joined.rowcount:
            self.database.execute("REPLACE INTO slices VALUES (:run, :start, :end, :idle, :measured)", values)

    def add_fleet(self, now: int, gpus: int, out: int, longest_gap: int) -> None:
        """A change is placed halfway between two readings. A long gap between them stays unmeasured."""
        last = self.database.execute("SELECT * FROM fleet ORDER BY started DESC LIMIT 1").fetchone()
        if last and now <= last[1]:
            return
        since = now
        if last and now - last[1] <= longest_gap:
            is_same = last[2:] == (gpus, out)
            since = now if is_same else (last[1] + now + 1) // 2
            self.database.execute("UPDATE fleet SET ended = ? WHERE started = ?", (since, last[0]))
            if is_same:
                return
        self.database.execute("INSERT INTO fleet VALUES (?, ?, ?, ?)", (since, now, gpus, out))
