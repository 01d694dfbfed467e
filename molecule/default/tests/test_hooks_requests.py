"""What a job can ask for in its comment."""

import json

import pytest

from harness.waiting import until
from lab import machines
from standins.description import gpu_uuid

pytestmark = pytest.mark.usefixtures("hooks")
WHOLE_NODE = "-w gpu01 --exclusive --gres=gpu:8"


def apps(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def driver_values(machine, name):
    return set(machine.sh(f"cat /run/standins/driver/*/{name}").split())


def test_mps_and_statistics_combine_and_leave_a_neighbour_alone(cluster, head, gpu02):
    neighbour = cluster.hold("-w gpu02 --gres=gpu:2 --comment=mps,dcgmstats", user="user2")
    job = cluster.sbatch("-w gpu02 --gres=gpu:2 --comment='run 7: mps,dcgmstats'", "cuda-app; srun --gpus=1 cuda-app")
    assert job.wait() == "COMPLETED"

    uuids = [gpu_uuid("gpu02", 2), gpu_uuid("gpu02", 3)]
    script, step = apps(job.output)
    assert (script["mps"]["uid"], script["mps"]["gpus"], script["compute_mode"]) == (2001, uuids, [3, 3])
    assert (script["gpus"], step["gpus"]) == (uuids, uuids[:1])
    report = head.infra.file(f"/home/user1/dcgm-gpu-stats-gpu02-{job.id}.out")
    assert (report.user, report.contains("GPU ID: 2"), report.contains("GPU ID: 0")) == ("user1", True, False)
    assert gpu02.infra.service(f"gpuops-mps-{neighbour.id}-0").is_running

    assert neighbour.release() == "COMPLETED"
    assert head.exists(f"/home/user2/dcgm-gpu-stats-gpu02-{neighbour.id}.out")
    assert gpu02.sh("pgrep -f '[m]ps-control'; dcgmi group -l | grep gpuops; ls /run/gpuops/mps") == ""
    assert driver_values(gpu02, "compute_mode") == {"0"}


def test_each_task_finds_the_daemon_of_its_own_gpu_near_its_cores(cluster, gpu02):
    tasks = apps(cluster.srun("-w gpu02 --gres=gpu:8 -n8 --comment=mps-per-gpu cuda-app"))
    assert sorted(task["gpus"] for task in tasks) == sorted([gpu_uuid("gpu02", index)] for index in range(8))
    assert all(task["mps"]["gpus"] == task["gpus"] for task in tasks)
    (last,) = (task["mps"]["cpus"] for task in tasks if task["gpus"] == [gpu_uuid("gpu02", 7)])
    assert f"{min(last)}-{max(last)}" == gpu02.sh("cat /sys/bus/pci/devices/0000:db:00.0/local_cpulist")


def test_only_whole_words_count_and_a_refusal_is_explained_once(cluster, head):
    assert apps(cluster.srun("--gres=gpu:1 --comment='no-mps, lamps' cuda-app"))[0]["mps"] is None
    result = head.run("srun -N2 -n4 --gres=gpu:1 --comment=ecc echo ran", "user1")
    assert result.stdout.split() == ["ran"] * 4
    assert result.stderr.count("gpuops: --comment=ecc is ignored: this cluster does not allow") == 1
    job = cluster.sbatch("-N2 --comment=mps", "srun true; srun true")
    job.wait()
    assert job.output == "gpuops: --comment=mps is ignored: the job has no GPU"


def test_a_hostile_job_directory_gains_nothing(cluster, head, gpu01):
    odd = "'/home/user1/a b$(touch pwned);x'"
    head.sh(f"mkdir -p {odd}", "user1")
    gpu01.write("/etc/precious", "root's")
    options = "-w gpu01 --gres=gpu:1 --comment=dcgmstats -o /dev/null"
    job = cluster.sbatch(f"{options} -D {odd}", "ln -s /etc/precious dcgm-gpu-stats-gpu01-$SLURM_JOB_ID.out")
    forbidden = cluster.sbatch(f"{options} -D /etc", "true")
    assert (job.wait(), forbidden.wait()) == ("COMPLETED", "COMPLETED")
    assert (
        gpu01.sh("cat /etc/precious; find /etc /home /pwned -name pwned -o -path '/etc/dcgm-gpu*'", check=False)
        == "root's"
    )
    assert "GPU ID" in head.sh(f"cat {odd}/dcgm-gpu-stats-gpu01-{job.id}.out")
    cluster.await_idle("gpu01")


def test_ecc_is_off_only_during_a_whole_node_job(cluster, hooks, gpu01):
    hooks.set(ecc_off=True)
    shared = cluster.sbatch("-w gpu01 --gres=gpu:1 --comment=ecc", "cuda-app")
    shared.wait()
    assert "it needs whole nodes" in shared.output
    assert apps(shared.output)[0]["ecc"] == [1]
    job = cluster.hold(f"{WHOLE_NODE} --comment=ecc", "cuda-app")
    assert apps(job.output)[0]["ecc"] == [0] * 8
    cluster.head.sh(f"scontrol update JobId={job.id} Comment=nothing")
    assert job.release() == "COMPLETED"
    assert driver_values(gpu01, "ecc") == {"1"}
    assert gpu01.infra.service("nvidia-dcgm").is_running


def test_a_job_does_not_run_if_ecc_did_not_go_off(cluster, hooks, head, gpu01):
    hooks.set(ecc_off=True)
    gpu01.fault("noreset", 4)
    assert head.run(f"srun {WHOLE_NODE} --comment=ecc true", "user1").rc != 0
    cluster.end_all_jobs()
    assert "ECC on 0000:ab:00.0 is still on after a reset" in cluster.node("gpu01")
    assert driver_values(gpu01, "ecc") == driver_values(gpu01, "ecc_pending") == {"1"}


def test_ecc_comes_back_after_a_crash(cluster, hooks, gpu01):
    hooks.set(ecc_off=True)
    cluster.hold(f"{WHOLE_NODE} --no-requeue --comment=ecc")
    assert driver_values(gpu01, "ecc") == {"0"}
    gpu01.hang_up()
    machines.reboot("gpu01", crash=True)
    until(lambda: driver_values(gpu01, "ecc") == {"1"} and not gpu01.exists("/var/lib/gpuops/ecc-off.json"))
