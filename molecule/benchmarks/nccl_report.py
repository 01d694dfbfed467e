"""gpuops nccl report on one and ten million records, against a bare DuckDB scan. Needs 6 GB of temporary space."""

from __future__ import annotations

import re
import resource
import sys
import tempfile
import time
from pathlib import Path

from .timing import judge, medians, run
from .training import Fault, Training

# Reads the fields that any analysis needs, and no more.
SCAN = """
import sys, duckdb
print(duckdb.sql(f'''SELECT header.id, header.rank, count(*), sum(coll_perf.coll_exec_time_us)
    FROM read_json('{sys.argv[1]}/*.log', format = 'newline_delimited', columns = {{
        header: 'STRUCT(id VARCHAR, rank INTEGER)', coll_perf: 'STRUCT(coll_exec_time_us BIGINT)'}})
    GROUP BY ALL''').fetchall()[0])
"""


def main() -> bool:
    job = Training(replicas=8, shards=8, layers=8, steps=1421, faults={(3, 0, 5): Fault(0.1)})
    with tempfile.TemporaryDirectory() as scratch:
        directory = job.write(Path(scratch))
        report = [sys.executable, "-m", "gpuops", "nccl", "report", scratch]
        print(run(report).splitlines()[0])
        print(f"{sum(path.stat().st_size for path in directory.iterdir()) >> 20} MB")
        seconds = medians({"report": report, "bare scan": [sys.executable, "-c", SCAN, scratch]}, rounds=5)
        for path in directory.iterdir():  # the same job, ten times as long
            text = path.read_text()
            with path.open("a") as file:
                for turn in range(1, 10):
                    file.write(_later(text, turn, job))
        start = time.perf_counter()
        print(run(report).splitlines()[0])
        tenfold = time.perf_counter() - start
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"ten million records: {tenfold:.1f} s")
    limits = [
        judge("report / bare scan", seconds["report"] / seconds["bare scan"], 4),
        judge("ten million / one million", tenfold / seconds["report"], 12),
        judge("peak memory, GB", gigabytes, 2),
    ]
    return all(limits)


def _later(text: str, turn: int, job: Training) -> str:
    """The same records, numbered and timed as if they followed."""
    text = re.sub(r'(?<=_timestamp_us":)1800000', str(1800000 + turn), text)
    per_step = {str(1 << 25): job.layers}
    return re.sub(
        r'(?<=_sn":)(\d+)(,"coll_msg_size_bytes":(\d+))',
        lambda match: f"{int(match[1]) + turn * job.steps * per_step.get(match[3], 1)}{match[2]}",
        text,
    )
