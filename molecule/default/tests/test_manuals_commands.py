"""The manual's commands, as they stand there."""

import re
import subprocess

import pytest

from lab.layout import CHECKOUT
from support.manual import blocks

README, FOR_USERS = CHECKOUT / "README.md", CHECKOUT / "docs/users.md"


@pytest.mark.long
def test_the_readmes_tour_of_the_lab(repairs):
    lines = [
        line for line in blocks("sh", [README])[0].splitlines() if line.startswith(("bin/lab exec", "bin/lab fault"))
    ]
    tour = subprocess.run(["bash", "-ec", "\n".join(lines)], cwd=CHECKOUT, input="", capture_output=True, text=True)
    assert tour.returncode == 0, tour.stderr
    assert "GPU 3 (0000:9b:00.0) Xid 79" in tour.stdout
    repairs.await_repaired("gpu01")


def test_the_commands_for_people_who_submit_jobs(head):
    head.write("train.sh", "#!/bin/sh\n#SBATCH --gres=gpu:2 --wait\nsrun nccl-app --children 2\n", user="user1")
    lines = [line for block in blocks("sh", [README, FOR_USERS]) for line in block.splitlines()]
    (submit,) = {line for line in lines if line.startswith("sbatch")}
    job = head.sh(submit, "user1").split()[-1]
    questions = {line.partition("#")[0].strip() for line in lines if line.startswith(("gpuops", "srun"))}
    assert len(questions) > 4
    for question in sorted(questions):
        assert head.sh(re.sub("JOB_ID|LAST_WEEKS_JOB", job, question), "user1") or "--html" in question
