"""Runs on the lab's head. Writes a month's records of a large cluster: a ledger, and each node's incidents."""

from __future__ import annotations

import random
import sys
import time

from gpuops import paths
from gpuops.findings import FAIL, RESET, Gpu
from gpuops.incidents import history, model
from gpuops.usage import collector, ledger

MONTH, INCIDENTS_PER_NODE = 30 * 86400, 20


def write(nodes: int, jobs: int) -> None:
    chance, now = random.Random(1), int(time.time())

    def run(job: int) -> ledger.Run:
        ended, user = now - MONTH + job * MONTH // jobs, chance.randrange(500)
        started = ended - 1 - int(chance.expovariate(1 / 5000))
        state = chance.choices(("COMPLETED", "FAILED", "PREEMPTED", "NODE_FAIL"), (90, 7, 2.9, 0.1))[0]
        owner = 3000 + user, f"user{user}", f"team{user % 40}", f"partition{user % 3}"
        return ledger.Run(job, started, started, ended, chance.choice((1, 1, 2, 8)), state, *owner)

    with ledger.opened(create=True) as book, book.database:
        book.add_runs(map(run, range(1, jobs + 1)))
        book.database.execute(
            "UPDATE runs SET measured = gpus * (ended - started), idle = gpus * (ended - started) / 5"
        )
        book.database.execute("INSERT INTO slices SELECT id, started, ended, idle, measured FROM runs")
        for at in range(now - MONTH, now, 300):
            book.add_fleet(at, 8 * nodes, 8 * chance.randrange(20), 300)
        book.set_mark(collector.FIRST, now - 2 * MONTH)
        book.set_mark(collector.LAST, now)
    fault = Gpu(0, "0000:18:00.0").finding(FAIL, "Xid 119", RESET, 119)
    for node in range(1, nodes + 1):
        incidents = [
            model.begin(at) for at in sorted(now - chance.randrange(99, 12 * MONTH) for _ in range(INCIDENTS_PER_NODE))
        ]
        for incident in incidents:
            model.add_faults(incident, [model.fault_of(fault, {}, incident["started"], under_load=False)])
            model.close(incident, model.REPAIRED, incident["started"] + 90)
        history.write(paths.STATE / "incidents" / f"made{node}.json", incidents)


if __name__ == "__main__":
    write(*map(int, sys.argv[1:]))
