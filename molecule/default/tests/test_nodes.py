"""Nodes that come, go, break and restart."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.waiting import until
from lab import machines

NEW_NODE = "[slurm_compute]\ngpu03 ansible_host=10.77.0.103\n"


@pytest.mark.long
def test_a_new_node_joins_by_one_line_although_its_first_run_is_killed(cluster, head, more_inventory, prometheus):
    job = cluster.hold("-N2 --gres=gpu:1")
    gpu03 = cluster.start_machine("gpu03", "10.77.0.103", lab_gpus=2, lab_gpu_model="NVIDIA A100-SXM4-80GB")
    try:
        assert not gpu03.exists("/etc/munge/munge.key"), "the image holds a secret"
        assert not gpu03.infra.service("slurmd").is_running
        more_inventory(NEW_NODE)
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        first = subprocess.Popen(cluster.command("site", "--limit=gpu03"), start_new_session=True, **quiet)
        until(lambda: "gpu03" in head.sh("cat /etc/slurm/slurm.conf"))
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()

        assert set(cluster.site("--limit=gpu03").changes) <= {"head", "gpu03"}

        assert cluster.srun("--gres=gpu:a100:2 hostname") == "gpu03"
        assert sorted(cluster.srun("-N3 --gres=gpu:1 hostname").split()) == ["gpu01", "gpu02", "gpu03"]
        prometheus.shows('count(gpuops:gpu:info{node="gpu03"}) == 2')
        assert job.release() == "COMPLETED"
    finally:
        cluster.end_all_jobs()
        machines.remove("gpu03")
        del cluster.inventories[1:]
        cluster.site("--limit=head", "--tags=common,slurm,prometheus")
        head.sh("rm -f /var/lib/gpuops/nodes/gpu03.json")
    assert "gpu03" not in head.sh("sinfo")


@pytest.mark.long
def test_a_lost_gpu_is_reported_and_an_unreachable_node_is_kept(cluster, gpu01, gpu02):
    files = cluster.slurm_files()
    gpu01.stop_watching()
    gpu01.fault("lost", 3)
    machines.power_off("gpu02")
    try:
        run = cluster.attempt("site", "--tags=slurm", "--timeout=2")
        verified = cluster.refused("--limit=gpu01", playbook="verify")
    finally:
        gpu01.fault("clear")
        gpu01.watch_again()
        machines.reboot("gpu02")
    assert "gpu01: GPU 3 (0000:9b:00.0) fell off the bus" in run.said
    assert "UNREACHABLE" in run.said
    assert run.changes == {}
    assert cluster.slurm_files() == files
    assert "GPU 3 (0000:9b:00.0) fell off the bus" in verified.said


@pytest.mark.long
def test_jobs_run_again_after_every_machine_restarts(cluster, head, prometheus):
    queued = cluster.sbatch("--hold -N2 --gres=gpu:8", "srun hostname")
    with ThreadPoolExecutor() as pool:
        list(pool.map(machines.power_off, machines.hosts()))
        list(pool.map(machines.reboot, ["gpu01", "gpu02"]))
    machines.reboot("head")  # last, as may happen after a power cut
    until(lambda: head.run(f"scontrol release {queued.id}").rc == 0)
    assert queued.wait() == "COMPLETED"
    assert sorted(queued.output.split()) == ["gpu01", "gpu02"]
    cluster.play("verify")
    prometheus.shows("count(gpuops:gpu:info) == 16 and on () gpuops:slurm:up == 1")


def test_two_machines_with_one_host_name_are_refused_before_any_change(cluster, more_inventory):
    cluster.start_machine("gpu03", "10.77.0.103", lab_hostname="gpu01")
    more_inventory(NEW_NODE)
    try:
        run = cluster.refused("--limit=gpu03")
    finally:
        machines.remove("gpu03")
    assert "gpu[01,03]: have the same host name, gpu01" in run.said
    assert run.changes == {}
