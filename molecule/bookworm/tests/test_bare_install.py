"""The first run on bare machines, and the cluster that it leaves."""

import os

from harness.hostlists import ask_slurm, name_lists
from harness.runs import recorded
from plugins.filter.hostlist import hostlist


def packages_and_files(run):
    kinds = ("install ", "write ")
    return {host: {item for item in items if item.startswith(kinds)} for host, items in run.changes.items()}


def test_check_mode_lists_what_the_first_run_then_changes():
    runs = recorded(os.environ["LAB_RECORD"])
    position = max(index for index, run in enumerate(runs) if run.results[0]["check"])
    check, real = runs[position : position + 2]
    assert "install slurmd" in check.changes["a100.example.org"]
    assert packages_and_files(check) == packages_and_files(real)
    assert any("Gres=gpu:a100:2" in diff["after"] for result in check.results for diff in result["diff"])


def test_verify_passes_on_unlike_nodes(cluster):
    assert cluster.head.sh("sinfo --version").endswith("22.05.8")
    assert cluster.play("verify").changes == {}


def test_a_login_node_submits_and_runs_nothing(door):
    assert door.sh("srun --gres=gpu:a100:2 hostname", "user1") == "ip-21"
    assert door.sh("sinfo -h -o %N") == "a100,control"


def test_a_one_gpu_job_gets_half_the_cores(cluster, a100):
    assert 1 <= int(cluster.srun("--gres=gpu:1 nproc")) <= int(a100.sh("nproc")) // 2


def test_the_oldest_slurm_reads_our_hostlists(head):
    names = name_lists(seed=2, count=100)
    assert ask_slurm(head, "hostnames", map(hostlist, names)) == names
