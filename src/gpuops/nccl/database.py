"""Loads dumps into DuckDB, in one pass. Leaves the tables `record` and `member`."""

from __future__ import annotations

import contextlib
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import dumps, engine

# What does not fit goes to the temporary directory.
MEMORY_LIMIT = "1200MB"
BATCH_BYTES = 1 << 29
OPERATIONS = (
    "AllReduce",
    "AllGather",
    "ReduceScatter",
    "AllGatherV",
    "Broadcast",
    "Reduce",
    "Send",
    "Recv",
    "AllToAll",
    "Invalid",
)

_READ = """
CREATE TABLE line AS SELECT
    ($first + file_index)::INTEGER AS file,
    CASE WHEN header.id IS NOT NULL THEN hash(header.id) END AS comm,
    header.rank AS rank, header.n_ranks AS ranks, header.nnodes AS nodes,
    metadata.hostname AS host, metadata.pid AS pid, metadata.dump_timestamp_us AS written,
    hash(file, comm, rank, ranks, host, pid) AS writer,  -- one number joins faster than these
    header.comm_name IS NOT NULL OR dump_stats IS NOT NULL AS has_ring,
    dump_stats IS NOT NULL AS marker, proxy_trace IS NOT NULL AS trace,
    coalesce(TRY_CAST(coalesce(coll_perf.coll, p2p_perf.p2p) AS operation), 'Invalid'::operation) AS operation,
    coalesce(coll_perf.coll_sn, p2p_perf.p2p_sn) AS sn,
    -- The size of a uint8 message wraps to above 2^63, and so reads as NULL.
    coalesce(coll_perf.coll_msg_size_bytes, p2p_perf.p2p_msg_size_bytes) AS bytes,
    coalesce(coll_perf.coll_exec_time_us, p2p_perf.p2p_exec_time_us)::FLOAT AS us,
    -- From the launch to the end; only in verbose records.
    (coll_perf.event_trace_ts.kernel_events[1].kernel_stop_ts
        - coll_perf.event_trace_ts.coll_start_ts)::FLOAT AS latency
FROM read_json($files, format = 'newline_delimited', ignore_errors = true, columns = {
    header: 'STRUCT(id VARCHAR, comm_name VARCHAR, rank INTEGER, n_ranks INTEGER, nnodes INTEGER)',
    metadata: 'STRUCT(hostname VARCHAR, pid INTEGER, dump_timestamp_us BIGINT)',
    coll_perf: 'STRUCT(coll VARCHAR, coll_sn UINTEGER, coll_msg_size_bytes BIGINT, coll_exec_time_us BIGINT,
        event_trace_ts STRUCT(coll_start_ts BIGINT, kernel_events STRUCT(kernel_stop_ts BIGINT)[]))',
    p2p_perf: 'STRUCT(p2p VARCHAR, p2p_sn UINTEGER, p2p_msg_size_bytes BIGINT, p2p_exec_time_us BIGINT)',
    dump_stats: 'STRUCT(coll_records BIGINT)', proxy_trace: 'JSON'})
"""
# Format 4.3 names the communicator and the process only on a marker line, for the lines after it.
_INHERIT = """
CREATE OR REPLACE TABLE line AS
WITH numbered AS (SELECT rowid AS position, * FROM line)
SELECT file, m.comm, m.rank, m.ranks, m.nodes, m.host, m.pid, m.written, m.writer, m.has_ring,
    l.marker, l.trace, l.operation, l.sn, l.bytes, l.us, l.latency
FROM (FROM numbered WHERE comm IS NULL) l ASOF LEFT JOIN (FROM numbered WHERE marker) m USING (file, position)
UNION ALL FROM line WHERE comm IS NOT NULL
"""
_MEASURED = "sn IS NOT NULL AND us >= 0"
_WHOLE = f"comm IS NOT NULL AND rank >= 0 AND ranks > rank AND host IS NOT NULL AND pid IS NOT NULL AND {_MEASURED}"
_RECENT = "coalesce(written, 0) >= getvariable('since')"
_TABLES = f"""
CREATE VIEW recent AS FROM line WHERE {_WHOLE} AND {_RECENT};

-- One rank of one communicator. A communicator's id can come again in another step, whose folder then tells them apart.
CREATE TABLE member AS
WITH found AS (
    SELECT writer, any_value(COLUMNS(['file', 'comm', 'rank', 'ranks', 'host', 'pid'])),
        coalesce(any_value(nodes), 1) AS nodes,
        min(written) AS first, max(written) AS last, bool_or(has_ring) AS has_ring
    FROM recent GROUP BY ALL
), placed AS (
    SELECT *, dense_rank() OVER (PARTITION BY comm, rank ORDER BY folder, host, pid) AS again
    FROM found JOIN folder USING (file)
)
SELECT *, dense_rank() OVER (ORDER BY comm, again)::INTEGER AS communicator,
    dense_rank() OVER (ORDER BY comm, again, rank)::INTEGER AS member
FROM placed;

CREATE VIEW record AS
SELECT member, communicator, operation, sn, bytes, us, latency, written
FROM (FROM line WHERE {_MEASURED} AND {_RECENT}) JOIN member USING (writer);
"""


class Database:
    def __init__(self, scratch: Path) -> None:
        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self._connection = engine.load().connect(
            config={"memory_limit": MEMORY_LIMIT, "temp_directory": str(scratch / "spill"), **offline}
        )
        self._connection.execute(f"SET enable_progress_bar = false; CREATE TYPE operation AS ENUM {OPERATIONS}")
        # DuckDB takes the records for fewer than they are, and would hash them all. So each join runs as it is
        # written, with the smaller side on the right.
        self._connection.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        self.records, self.verbose = 0, False
        self.folders: list[str] = []
        self.skipped: Counter[str] = Counter()

    def run(self, sql: str, **parameters: Any) -> None:
        self._connection.execute(sql, parameters or None)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return list(self._connection.execute(sql).fetchall())

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def read(self, files: list[str], sizes: list[int]) -> None:
        """In batches, which bounds the memory for parsing and gives progress something to count."""
        total, done, batch, size = sum(sizes), 0, [], 0
        for number, (file, file_size) in enumerate(zip(files, sizes), 1):
            batch.append(file)
            size += file_size
            if size >= BATCH_BYTES or number == len(files):
                sql = _READ.replace("CREATE TABLE line AS", "INSERT INTO line") if done else _READ
                sql = sql.replace("$first", str(number - len(batch))).replace("$files", _literal(batch))
                self._with_progress(sql, done / total, size / total)
                done, batch, size = done + size, [], 0

    def _with_progress(self, sql: str, before: float, share: float) -> None:
        import threading

        finished = threading.Event()

        def show() -> None:
            pause, end = (1, "\r") if sys.stderr.isatty() else (5, "\n")
            while not finished.wait(pause):
                fraction = before + share * max(self._connection.query_progress(), 0) / 100
                print(f"reading: {fraction:4.0%}", end=end, file=sys.stderr, flush=True)

        if before:
            print(f"reading: {before:4.0%}", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)
        threading.Thread(target=show, daemon=True).start()
        try:
            self.run("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
            self.run(sql)
        finally:
            finished.set()

    def arrange(self, folders: list[str], since_seconds: float | None) -> None:
        if self.value("SELECT bool_or(marker) FROM line"):
            self.run(_INHERIT)
        self.folders = sorted(set(folders))
        numbers = {folder: number for number, folder in enumerate(self.folders)}
        listed = [numbers[folder] for folder in folders]
        self.run(f"CREATE TABLE folder AS SELECT unnest(range({len(listed)})) AS file, unnest({listed}) AS folder")
        newest = self.value("SELECT coalesce(max(written), 0) FROM line")
        since = newest - int(since_seconds * 1e6) if since_seconds else 0
        self.run(f"SET VARIABLE since = {since}")
        self.run(_TABLES)
        ((self.records, wrapped, self.verbose),) = self.rows(
            "SELECT count(*) FILTER (bytes >= 0), count(*), count(latency) > 0 FROM recent"
        )
        self.skipped["records with an impossible size (uint8)"] = wrapped - self.records
        self.skipped["cut or foreign lines"] = self.value(
            f"SELECT count(*) FROM line WHERE NOT (marker OR trace OR coalesce({_WHOLE}, false))"
        )


def _literal(names: list[str]) -> str:
    """Parameters would make DuckDB import pandas and NumPy where they are installed."""
    return "[" + ", ".join("'" + name.replace("'", "''") + "'" for name in names) + "]"


@contextlib.contextmanager
def load(found: dumps.Dumps, since_seconds: float | None) -> Iterator[Database]:
    duckdb = engine.load()
    with tempfile.TemporaryDirectory(prefix="gpuops-") as name:
        scratch, sizes = Path(name), [path.stat().st_size for path in found.paths]
        database = Database(scratch)
        try:
            database.read(dumps.stage(found.paths, scratch / "linked"), sizes)
        except (duckdb.IOException, duckdb.InvalidInputException):  # a damaged gzip file, or an endless line
            database = Database(scratch)
            database.read(dumps.stage(found.paths, scratch / "repaired", repair=True), sizes)
        database.arrange([str(path.parent) for path in found.paths], since_seconds)
        database.skipped += found.others
        yield database
