"""gpuops job."""

import json
import socket

import pytest

from harness.lab_settings import SLURM_CONF
from harness.waiting import until


def report(head, job, options="", user="user1"):
    return json.loads(head.sh(f"gpuops job {job.id} --json {options}", user))


def test_a_late_child_process_is_traced_to_its_throttled_gpu(cluster, head, gpu02, hooks):
    gpu02.fault("throttle", 3)
    job = cluster.sbatch("-w gpu02 --gres=gpu:8 --nccl-inspector", "srun nccl-app --children 8")
    assert job.wait() == "COMPLETED"
    assert "gpu02 GPU 3 is 80 ms late each step, and was thermally throttled" in head.sh(
        f"gpuops job {job.id}", "user1"
    )
    others = report(head, job, user="user2")
    assert others["verdict"] == ["gpu02 GPU 3 was thermally throttled."]
    assert "NCCL: only the job's owner can read its dumps" in others["missing"]


@pytest.mark.long
def test_running_jobs_show_idle_gpus_plots_and_differences(cluster, head, gpu02, hooks):
    gpu02.fault("throttle", 0)
    script = "CUDA_VISIBLE_DEVICES=0 cuda-app 600 &"
    good = cluster.hold("-w gpu01 --gres=gpu:2 -J '<i>a|b'", script)
    slow = cluster.hold("-w gpu02 --gres=gpu:2", script)
    until(lambda: report(head, slow)["gpus"][0]["utilization"])

    found = report(head, good, "--html job.html")
    assert (found["name"], found["state"]) == ("<i>a|b", "RUNNING")
    assert found["verdict"] == ["1 of 2 GPUs sat idle: gpu01 GPU 1."]
    assert (found["gpus"][0]["memory_bytes"], found["gpus"][0]["energy_j"] > 0) == (20_000 << 20, True)
    page = head.sh("cat job.html", "user1")
    assert (page.count("<polyline"), "<i>" in page) == (12, False)

    differences = report(head, slow, f"--compare {good.id}")["comparison"]["differences"]
    titles = [row["what"] for row in differences]
    assert (titles[0], titles[-1]) == ("Most throttled GPU's time", "Nodes")
    assert {"Tensor activity", "Mean clock"} <= set(titles)
    assert not {"Driver", "Kernel", "CPUs", "GPU utilisation"} & set(titles)

    gpu02.sh("systemctl stop gpuops-records.socket")
    try:
        partial = report(head, slow)
    finally:
        gpu02.sh("systemctl start gpuops-records.socket")
    assert partial["missing"][0] == "The job's record on gpu02: Connection refused"
    assert partial["verdict"][0] == "gpu02 GPU 0 was thermally throttled."


@pytest.mark.long
def test_private_data_holds_also_once_slurm_has_forgotten_the_job(cluster, head, gpu01, prometheus):
    private = {**SLURM_CONF, "PrivateData": "jobs", "MinJobAge": 2}
    cluster.site("--tags=job_hooks", slurm_conf=private)
    job = cluster.hold("-w gpu01 --gres=gpu:1")
    assert "user" not in prometheus.shows(f'gpuops:gpu_job:info{{job_id="{job.id}"}}')[0]
    for ended in (False, True):
        refused = head.run(f"gpuops job {job.id}", "user2")
        assert (refused.rc, refused.stdout, "PrivateData" in refused.stderr) == (2, "", True)
        assert report(head, job)["gpus"][0]["node"] == "gpu01"
        if not ended:
            head.sh(f"touch go-{job.id}", "user1")
            until(lambda: head.run(f"scontrol show job {job.id}").rc, 120)
    assert report(head, job)["state"] == "ENDED"
    cluster.site("--tags=job_hooks")


def test_a_node_answers_only_those_whom_munge_vouches_for(head, gpu01):
    other_request = head.sh("munge --string='something else'", "user1")
    for request, error in (("gpuops job 1", "munge refuses"), (other_request, "no request")):
        with socket.create_connection((gpu01.address, 942), 10) as connection:
            connection.sendall(f"{request}\n".encode())
            answer = json.loads(connection.makefile().readline())
        assert error in answer["error"]
        assert "records" not in answer
