"""The files that srun names, from the command line as accounting keeps it."""

import os

import pytest

from gpuops import programs
from gpuops.jobs import step_output
from gpuops.jobs.queue import Entry


@pytest.mark.parametrize(
    ("command", "label", "patterns"),
    [
        ("srun --output=log-%x_%j.out --wait=60 python train.py", "12", ["/home/a[[]1]/log-*_12.out"]),
        ("srun -l -N 2 -o /logs/%J.%3t -e/logs/%4j.err train", "12", ["/logs/12.*.*", "/logs/0012.err"]),
        ("srun --error /logs/12/%n.log train", "12", ["/logs/12/*.log"]),
        ("srun -o /logs/%A_%a train", "10_2", ["/logs/10_2"]),
        ("srun -o /logs/%A train", "10_2", []),
        ("srun -o /logs/train-112.log train", "12", []),
        ("srun -N2 python train.py --output /models/12", "12", []),
        ("srun -o", "12", []),
    ],
)
def test_only_sruns_own_options_count_and_only_names_of_this_job(monkeypatch, command, label, patterns):
    rows = ["12|FAILED|/home/a[1]|sbatch -o /logs/%j job.sh", "12.0|COMPLETED||srun -o /logs/%j.first prepare"]
    rows += [f"12.1|FAILED||{command}", "13.0|FAILED||srun -o /logs/%j.other train"]
    monkeypatch.setattr(programs, "attempt", lambda *_, **__: programs.Result(0, "\n".join(rows)))
    assert step_output.patterns(Entry(12, "FAILED", label=label)) == patterns


def test_a_file_that_was_not_last_written_during_the_job_is_left_out(tmp_path):
    for name, written in (("before", 100), ("during", 1500), ("after", 9000)):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (written, written))
    entry = Entry(12, "FAILED", started=1000, ended=2000)
    assert step_output.files([f"{tmp_path}/*"], entry) == [f"{tmp_path}/during"]
