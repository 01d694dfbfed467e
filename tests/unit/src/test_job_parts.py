"""Arrays, as squeue and sacct list them."""

import pytest

from gpuops import slurm
from gpuops.errors import Failure
from gpuops.jobs import nodes, queue


def row(number, state, node, label):
    ending = ["None", "0:0", "00:05:00", "SchedMain"]
    return [str(number), state, "2001", "ann", "lab", "main", node, "100", "200", "1", *ending, label, "train"]


@pytest.fixture
def forgotten_array(monkeypatch):
    """Its first task ran, and the others were cancelled before they started."""

    def table(*_, **__):
        raise Failure("squeue: Invalid job id specified")

    rows = [row(13, "COMPLETED", "gpu01", "12_0"), row(12, "CANCELLED by 2001", "None assigned", "12_[1-5:2%2]")]
    monkeypatch.setattr(slurm, "table", table)
    monkeypatch.setattr(queue, "_accounted", lambda *_: rows)


@pytest.mark.usefixtures("forgotten_array")
def test_tasks_that_never_started_count_one_by_one_and_have_not_run():
    parts = queue.find("12")
    assert [part.label for part in parts] == ["12_0", "12_1", "12_3", "12_5"]
    assert (queue.most_telling(parts).state, queue.may_have_run(parts[1])) == ("CANCELLED", False)
    assert queue.find("12_3") == [parts[2]]


def test_of_two_runs_under_one_number_the_later_counts():
    earlier, later = ({"restart": 0, "uid": 1, "nodes": "a", "node": "a", "started": at} for at in (1, 2))
    assert nodes.latest_run([later, earlier]) == [later]
