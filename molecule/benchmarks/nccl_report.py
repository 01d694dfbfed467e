"""gpuops nccl report on one and ten million records, against a bare DuckDB scan. Needs 6 GB of temporary space."""

from __future__ import annotations

import os
import re
import resource
import sys
import tempfile
from pathlib import Path

from .timing import judge, medians, run
from .training import ACTIVATIONS, Fault, Training

# Reads the fields that any analysis needs, and no more.
SCAN = """
import sys, duckdb
print(duckdb.sql(f'''SELECT header.id, header.rank, count(*), sum(coll_perf.coll_exec_time_us)
    FROM read_json('{sys.argv[1]}/*.log', format = 'newline_delimited', columns = {{
        header: 'STRUCT(id VARCHAR, rank INTEGER)', coll_perf: 'STRUCT(coll_exec_time_us BIGINT)'}})
    GROUP BY ALL''').fetchall()[0])
"""


def main() -> bool:
    job = Training(replicas=8, shards=8, layers=4, steps=1202, faults={(3, 0, 5): Fault(0.1)})
    with tempfile.TemporaryDirectory() as scratch:
        one, ten = job.write(Path(scratch, "one")), Path(scratch, "ten")
        ten.mkdir()
        for path in one.iterdir():  # the same job, ten times as long
            text = path.read_text()
            (ten / path.name).write_text("".join(_later(text, turn, job) for turn in range(10)))
        os.sync()
        report = [sys.executable, "-m", "gpuops", "nccl", "report"]
        print(
            f"{sum(path.stat().st_size for path in one.iterdir()) >> 20} MB:", run([*report, str(one)]).split("\n")[0]
        )
        commands = {"report": [*report, str(one)], "bare scan": [sys.executable, "-c", SCAN, str(one)]}
        seconds = medians(commands, rounds=21)  # short runs vary more
        longer = medians({"one million": commands["report"], "ten million": [*report, str(ten)]}, rounds=5)
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    limits = [
        judge("report / bare scan", seconds["report"] / seconds["bare scan"], 3),
        judge("ten million / one million", longer["ten million"] / longer["one million"], 12),
        judge("peak memory, GB", gigabytes, 2),
    ]
    return all(limits)


def _later(text: str, turn: int, job: Training) -> str:
    """The same records, numbered and timed as if they followed."""
    text = re.sub(r'(?<=_timestamp_us":)\d+', lambda match: str(int(match[0]) + turn * 600_000_000), text)
    per_step = {"4": 1, str(ACTIVATIONS): 2 * job.layers}
    return re.sub(
        r'(?<=_sn":)(\d+)(,"coll_msg_size_bytes":(\d+))',
        lambda match: f"{int(match[1]) + turn * job.steps * per_step.get(match[3], job.layers)}{match[2]}",
        text,
    )
