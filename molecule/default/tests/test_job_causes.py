"""A real job for each cause, as its owner sees it."""

import json

import pytest

from harness.lab_settings import SLURM_CONF
from harness.repairs import FAILS_ONCE
from harness.waiting import until
from lab import machines

TRAIN = "torchrun --nproc-per-node=2 train.py"
END = "stop-$SLURM_JOB_ID"
RAISES = "python3 -c 'raise ValueError(\"secret \\x1b[31m<b>\")'"
OOM = "echo '[rank3]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 200.00 GiB.' >&2"
FOLLOWS = "echo '[rank0]: torch.distributed.DistBackendError: NCCL error, remote process exited' >&2"


def report(head, job, user="user1"):
    return json.loads(head.sh(f"gpuops job {job.id} --json", user))


def test_each_end_of_a_job_gets_its_cause(cluster, head):
    jobs = {
        "completed": cluster.sbatch("", "true"),
        "application": cluster.sbatch("", RAISES),
        "gpu-oom": cluster.sbatch("--gres=gpu:1", f"{FOLLOWS}; {OOM}; {FOLLOWS}; exit 1"),
        "host-oom": cluster.sbatch("--mem=50M", "srun python3 -c 'bytearray(b\"x\") * 400_000_000'"),
        "hang": cluster.sbatch("--gres=gpu:2", f"srun {TRAIN} --stuck 1 --timeout 2 {END}"),
        "cancelled": cluster.hold(""),
        "time-limit": cluster.hold("-t 5"),
    }
    pending, running = cluster.sbatch("--hold", "true"), cluster.hold("")
    head.sh(f"scancel {jobs['cancelled'].id}; scontrol update JobId={jobs['time-limit'].id} EndTime=now+3")
    assert (report(head, running)["cause"], report(head, pending)["cause"]) == ("running", "pending")
    assert head.sh(f"gpuops job {pending.id}", "user1").startswith("It is held (Slurm says JobHeldUser).")
    head.sh(f"scancel {pending.id} {running.id}")
    for cause, job in jobs.items():
        job.wait()
        assert report(head, job)["cause"] == cause, head.sh(f"gpuops job {job.id}", "user1")
    assert "Rank 1 (gpu0" in report(head, jobs["hang"])["why"][0]
    own = head.sh(f"gpuops job {jobs['application'].id}", "user1")
    assert ("ValueError: secret" in own.splitlines()[0], "\x1b" in own) == (True, False)
    assert report(head, jobs["application"], "root")["cause"] == "application"
    others = report(head, jobs["application"], "user2")
    assert (others["cause"], others["exit"], "secret" in json.dumps(others)) == ("unknown", "1:0", False)
    assert head.run(f"gpuops nccl hang {jobs['hang'].id}", "user2").rc == 2


def test_a_live_hang_names_its_rank_with_its_stack_to_its_owner_alone(cluster, head):
    stuck = cluster.sbatch("-N2 --gres=gpu:2", f"srun {TRAIN} --stuck 3 {END}")
    well = cluster.sbatch("--gres=gpu:2", f"{TRAIN} {END}")
    until(lambda: (stuck.output + well.output).count(" is pid ") == 6)

    def ask(job):
        return json.loads(head.sh(f"gpuops nccl hang {job.id} --json", "user1"))

    assert ask(well)["conclusion"] == "none"
    (culprit,) = until(lambda: ask(stuck)["culprits"])
    assert (culprit["rank"], culprit["cause"], culprit["host"]) == (3, "host", "gpu02")
    assert (f"rank 3 is pid {culprit['pid']}" in stuck.output, culprit["stack"][0][:10]) == (True, "load_batch")
    question = f"nodes.ask({stuck.id}, dict(a='gpu02'), 'stacks')"
    script = f"from gpuops.jobs import nodes; print({question}.records[0]['processes'])"
    assert head.sh(f'PYTHONPATH=/opt/gpuops/current/lib python3 -c "{script}"', "user2") == "[]"
    head.sh(f"touch stop-{stuck.id} stop-{well.id}", "user1")
    assert (stuck.wait(), well.wait()) == ("COMPLETED", "COMPLETED")


@pytest.mark.long
def test_a_job_that_hangs_is_told_once_and_is_not_ended(cluster, head, prometheus):
    cluster.site("--tags=job_reports", hang_seconds=15)
    try:
        job = cluster.sbatch("-N2 --gres=gpu:1 -t 5", f"srun torchrun train.py --stuck 1 {END}")
        well = cluster.sbatch("--gres=gpu:1", f"torchrun train.py {END}")
        job.says("Rank 1 (gpu02")
        prometheus.shows(f'gpuops:job_hung:info{{job_id="{job.id}"}}')
        assert (job.state, job.output.count("have made no progress"), report(head, job)["cause"]) == (
            "RUNNING",
            1,
            "hang",
        )
        assert head.sh(f"find /home/nccl-inspector/{well.id} -type f") == "", "a healthy job was asked for dumps"
        head.sh(f"scancel {well.id}; scontrol update JobId={job.id} EndTime=now+3")
        assert (job.wait(), report(head, job)["cause"]) == ("TIMEOUT", "hang")
    finally:
        cluster.site("--tags=job_reports")


@pytest.mark.long
def test_each_run_has_its_own_cause_and_its_own_part_of_the_output(cluster, head, gpu01, repairs):
    head.sh(f"{{ {OOM}; }} 2>slurm-shared.out", "user1")
    job = cluster.sbatch("-w gpu01 --gres=gpu:1 -o slurm-shared.out", f"{FAILS_ONCE} || {{ {OOM}; exit 1; }}; {RAISES}")
    lost = cluster.sbatch("-w gpu01 --gres=gpu:1 --no-requeue --dependency=after:" + job.id, "cuda-app 300").says("pid")
    gpu01.sh("/opt/standins/run fault xid119 0; /opt/standins/run fault xid119 1")
    assert (lost.wait(), job.wait(120)) == ("FAILED", "FAILED")
    assert (report(head, lost)["cause"], report(head, lost, "user2")["cause"]) == ("hardware", "hardware")
    cluster.sbatch("-o slurm-shared.out", OOM).wait()
    assert [run["cause"] for run in report(head, job)["runs"]] == ["hardware", "application"]


@pytest.mark.long
def test_an_array_is_grouped_by_cause(cluster, head):
    job = cluster.sbatch("--array=1-4", f"case $SLURM_ARRAY_TASK_ID in 2) {RAISES};; 3) {OOM}; exit 1;; esac")
    until(lambda: not head.sh(f"squeue --noheader --jobs={job.id}"))
    tasks = {cause: sorted(label[-1] for label in labels) for cause, labels in report(head, job)["tasks"].items()}
    assert tasks == {"completed": ["1", "4"], "application": ["2"], "gpu-oom": ["3"]}


@pytest.mark.long
def test_a_node_that_dies_under_a_job(cluster, head, gpu02):
    job = cluster.hold("-w gpu02 --no-requeue")
    gpu02.hang_up()
    machines.reboot("gpu02", crash=True)
    head.sh("scontrol update NodeName=gpu02 State=DOWN Reason='Not responding'")  # a container's uptime goes on
    head.sh("scontrol update NodeName=gpu02 State=RESUME")
    assert (job.wait(), report(head, job)["cause"]) == ("NODE_FAIL", "node-failure")
    cluster.await_idle("gpu02")


@pytest.mark.long
def test_preemption_and_causes_that_outlast_slurms_memory(cluster, head, hooks, gpu01):
    conf = {**SLURM_CONF, "PreemptType": "preempt/partition_prio", "PreemptMode": "CANCEL", "MinJobAge": 20}
    cluster.site(
        "--tags=slurm", slurm_conf=conf, slurm_partitions={"main": {"Default": True}, "urgent": {"PriorityTier": 9}}
    )
    try:
        victim = cluster.hold("-w gpu01 --gres=gpu:8")
        failed = cluster.sbatch("-w gpu01 --gres=gpu:8 -p urgent", f"{OOM}; exit 1")
        assert (victim.wait(), failed.wait()) == ("PREEMPTED", "FAILED")
        assert report(head, victim)["cause"] == "preempted"
        hooks.periodic(gpu01)
        until(lambda: head.run(f"scontrol show job {failed.id}").rc != 0, 120)
        assert (report(head, victim)["cause"], report(head, failed)["cause"]) == ("preempted", "gpu-oom")
    finally:
        cluster.site("--tags=slurm")
