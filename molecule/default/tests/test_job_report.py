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
    assert partial["verdict"][1] == "gpu02 GPU 0 was thermally throttled."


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
    assert report(head, job)["state"] in ("ENDED", "COMPLETED")  # by whether a periodic check came in time
    cluster.site("--tags=job_hooks")


def test_a_node_answers_only_those_whom_munge_vouches_for(head, gpu01):
    other_request = head.sh("munge --string='something else'", "user1")
    for request, error in (("gpuops job 1", "munge refuses"), (other_request, "no request")):
        with socket.create_connection((gpu01.address, 942), 10) as connection:
            connection.sendall(f"{request}\n".encode())
            answer = json.loads(connection.makefile().readline())
        assert error in answer["error"]
        assert "records" not in answer


def test_an_earlier_xid_is_not_the_jobs_and_a_moment_is_no_idleness(cluster, head, gpu01, hooks):
    gpu01.fault("xid13", 0)
    job = cluster.sbatch("-w gpu01 --gres=gpu:1", "true")
    job.wait()
    assert report(head, job)["verdict"] == ["No fault was seen on its 1 GPU."]


def test_an_array_is_reported_by_its_failed_task(cluster, head):
    job = cluster.sbatch("--array=1-3 --output=/dev/null", "exit $((SLURM_ARRAY_TASK_ID == 2))")
    job.wait()
    found = report(head, job)
    assert found["state"] == "FAILED"
    assert found["verdict"][0] == f"It has 3 parts: 2 COMPLETED, 1 FAILED. This report is about {job.id}_2."


def test_a_requeued_job_has_run_and_keeps_its_output(cluster, head):
    job = cluster.hold("-w gpu01 --gres=gpu:1", "echo run ${SLURM_RESTART_COUNT:-0}")
    head.sh(f"scontrol requeuehold {job.id}")
    until(lambda: job.state == "PENDING")
    found = report(head, job)
    assert (found["verdict"][0].startswith("It was preempted or requeued."), found["nodes"]) == (True, ["gpu01"])
    head.sh(f"scontrol release {job.id}")
    assert job.says("run 1").output.startswith("run 0")


def test_fifty_callers_at_once_get_the_right_answer_and_a_silent_node_is_not_healthy(cluster, head, gpu02, hooks):
    gpu02.fault("throttle", 0)
    job = cluster.sbatch("-w gpu02 --gres=gpu:1", "sleep 1")
    job.wait()
    # They arrive while all of the service's places are taken.
    taken = f"for n in $(seq 16); do sleep 4 </dev/tcp/{gpu02.address}/942 & done; sleep 0.5"
    answers = head.sh(f"{taken}; for n in $(seq 50); do gpuops job {job.id} | sed -n 4p & done; wait", "user1")
    assert answers.splitlines() == ["gpu02 GPU 0 was thermally throttled."] * 50

    gpu02.sh("systemctl stop gpuops-records.socket")
    try:
        verdict, unknown = report(head, job)["verdict"], head.run("gpuops job 99999")
    finally:
        gpu02.sh("systemctl start gpuops-records.socket")
    assert (verdict[0].startswith("gpu02 did not answer"), "No fault" in " ".join(verdict)) == (True, False)
    assert (unknown.rc, "gpu02 did not answer" in unknown.stderr) == (1, True)
