"""What a job finds on a cluster for which nobody set anything."""

import subprocess

import pytest

from harness.jobs import OPENABLE
from harness.waiting import until
from standins.description import SHUFFLED_MINORS


def test_a_job_spans_both_nodes_with_all_gpus(cluster):
    assert sorted(cluster.srun("-N2 --gres=gpu:8 hostname").split()) == ["gpu01", "gpu02"]


def test_a_job_with_two_gpus_cannot_open_a_third(cluster):
    assert cluster.srun(f"-w gpu01 --gres=gpu:2 {OPENABLE}").split() == ["0", "1"]
    assert cluster.srun(f"-w gpu01 {OPENABLE}") == ""


def test_gpus_are_numbered_in_pci_order_whatever_their_minors(cluster):
    cluster.hold("-w gpu02 --gres=gpu:h100:4")
    assert cluster.srun("-w gpu02 --gres=gpu:1 printenv SLURM_STEP_GPUS") == "4"
    assert cluster.srun(f"-w gpu02 --gres=gpu:1 {OPENABLE}") == str(SHUFFLED_MINORS[4])


def test_eight_one_gpu_jobs_share_a_node_evenly(cluster):
    jobs = [cluster.sbatch("-w gpu01 --gres=gpu:1", "sleep 100") for _ in range(8)]
    until(lambda: all(job.state == "RUNNING" for job in jobs))
    assert jobs[-1]["NumCPUs"] == "2"


def test_a_job_cannot_use_more_memory_than_it_asked_for(head):
    greedy = "srun --mem=100M python3 -c 'x = b\"1\" * ({} << 20)'"
    assert head.run(greedy.format(20), "user1").rc == 0
    assert head.run(greedy.format(300), "user1").rc != 0


def test_the_submitters_memlock_limit_stays_behind(head):
    assert head.sh("ulimit -l 64; srun bash -c 'ulimit -l'", "user1") != "64"


def test_a_nodes_own_name_is_not_loopback(cluster):
    assert cluster.srun("-w gpu01 getent ahostsv4 gpu01").split()[0] == "10.77.0.101"


@pytest.mark.long
def test_shared_memory_survives_a_logout(cluster, gpu01):
    job = cluster.hold("-w gpu01", "touch /dev/shm/nccl-test")
    login = subprocess.run(gpu01.login("user1", "loginctl"), capture_output=True, check=True)
    assert b"user1" in login.stdout
    until(lambda: "user1" not in gpu01.sh("loginctl list-users"))
    assert gpu01.exists("/dev/shm/nccl-test")
    assert job.release() == "COMPLETED"


def test_daemons_log_on_after_rotation(cluster, head, gpu01):
    for machine, daemon in ((head, "slurmctld"), (gpu01, "slurmd")):
        before = machine.pids()
        machine.sh(f"logrotate --force /etc/logrotate.d/{daemon}")
        job = cluster.sbatch("-w gpu01", "true")
        job.wait()
        assert job.id in machine.sh(f"cat /var/log/slurm/{daemon}.log")
        assert machine.exists(f"/var/log/slurm/{daemon}.log.1")
        assert machine.pids() == before
