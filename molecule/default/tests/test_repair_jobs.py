"""What becomes of the jobs that a fault hits."""

import pytest

from harness.hooks import Hooks
from harness.repairs import FAILS_ONCE
from harness.waiting import until

ON_GPU01 = "-w gpu01 --gres=gpu:1"
WAITS = "echo started; sleep 300 & wait"


def test_only_a_failed_job_or_one_that_asked_is_requeued(cluster, head, gpu01, repairs):
    asked = cluster.sbatch(f"{ON_GPU01} --comment=autoresume", WAITS)
    cancelled = cluster.sbatch(ON_GPU01, f"trap 'exit 3' TERM; {WAITS}")
    timed_out = cluster.sbatch(f"{ON_GPU01} -t 5", f"trap 'exit 3' TERM; {WAITS}")
    refusing = cluster.hold(f"{ON_GPU01} --no-requeue", "trap 'exit 1' EXIT")
    tired = cluster.hold(ON_GPU01, "trap 'exit 1' EXIT")
    killed = cluster.hold(ON_GPU01, "trap 'kill -ABRT $$' EXIT")
    fine = cluster.hold(ON_GPU01)
    head.sh(f"scontrol update JobId={tired.id} AdminComment='theirs gpuops-moved=4,5,6'")
    repairs.set(gpu01, furthest="off")
    gpu01.fault("sxid")
    for job in (asked, cancelled, timed_out, refusing, tired, killed, fine):
        job.says("hardware fault on gpu01")
    assert "it has --no-requeue" in refusing.output
    assert "moved 3 times" in tired.output
    head.sh(f"scontrol update JobId={timed_out.id} EndTime=now+3")  # Slurm refuses a second that has passed
    head.sh(f"scancel {cancelled.id}; touch ~user1/go-{killed.id}")
    ends = [cancelled.wait(), refusing.release(), tired.release(), fine.release(), timed_out.wait()]
    assert ends == ["CANCELLED", "FAILED", "FAILED", "COMPLETED", "TIMEOUT"]
    for job in (asked, killed):
        until(lambda job=job: job.state == "PENDING", what=job.__repr__)
        assert (job["Restarts"], job["AdminComment"], job.output.count("hardware fault")) == ("1", "gpuops-moved=0", 1)


@pytest.mark.long
def test_a_job_on_two_nodes_is_moved_once_and_told_on_its_own_error_file(cluster, head, gpu02, repairs):
    script = '[ "$SLURM_RESTART_COUNT" ] || srun --kill-on-bad-exit cuda-app 300'
    job = cluster.sbatch("-N2 --gres=gpu:8 -e slurm-%j.err", script)
    until(lambda: job.output.count("pid") == 2)
    gpu02.fault("xid119", 5)
    assert (job.wait(120), job["Restarts"], "hardware fault" in job.output) == ("COMPLETED", "1", False)
    assert head.sh(f"grep -c 'hardware fault on gpu02.*GPU 5' slurm-{job.id}.err", "user1") == "1"


@pytest.mark.long
@pytest.mark.parametrize(
    "options", [f"--array=1-2 {ON_GPU01}", "-w gpu02 : -w gpu01 --gres=gpu:1"], ids=["array", "heterogeneous"]
)
def test_only_the_hit_task_of_an_array_and_all_of_a_heterogeneous_job_is_moved(cluster, head, gpu01, repairs, options):
    step = "srun --het-group=1" if ":" in options.split() else ""
    script = f'[ "$SLURM_RESTART_COUNT" ] && echo again || {step} cuda-app 8'
    job = cluster.sbatch(f"-o slurm-parts.out {options}", script)
    until(lambda: head.sh("cat slurm-parts.out", "user1", check=False).count("pid") == (1 if step else 2))
    hooks = Hooks(cluster, ["gpu01"])
    hooks.delay_epilog(2)  # so that the part on the healthy node has ended by then
    try:
        gpu01.fault("xid119", 0)
        job.wait(120)
    finally:
        hooks.unpause()
    output = head.sh("cat slurm-parts.out; rm slurm-parts.out", "user1")
    assert (output.splitlines().count("again"), output.count("hardware fault")) == (1, 1)


@pytest.mark.long
def test_a_job_that_hangs_on_a_dead_gpu_is_left_alone_and_an_alert_names_it(cluster, gpu01, repairs, prometheus):
    repairs.set(gpu01, blocked_seconds=2)
    job = cluster.hold(ON_GPU01)
    gpu01.fault("xid119", 0)
    prometheus.shows(f'ALERTS{{alertname="RepairBlockedByJob",job_id="{job.id}",alertstate="firing"}}')
    gpu01.sh("systemctl kill --signal=KILL gpuops-watcher; sleep 3")
    assert (job.release(), job["Restarts"], job.output.count("hardware fault")) == ("COMPLETED", "0", 1)
    repairs.await_repaired("gpu01")


@pytest.mark.long
def test_without_job_file_append_the_earlier_output_is_copied(cluster, head, gpu01, repairs):
    head.sh("sed -i s/^JobFileAppend=1/JobFileAppend=0/ /etc/slurm/slurm.conf; scontrol reconfigure")
    try:
        job = cluster.sbatch(ON_GPU01, FAILS_ONCE).says("pid")
        gpu01.fault("xid119", 0)
        assert (job.wait(120), job.output) == ("COMPLETED", "run on gpu01")
    finally:
        head.sh("sed -i s/^JobFileAppend=0/JobFileAppend=1/ /etc/slurm/slurm.conf; scontrol reconfigure")
    assert head.sh(
        f"grep -c 'hardware fault' slurm-{job.id}.out.run0; stat -c %U slurm-{job.id}.out.run0", "user1"
    ).split() == ["1", "user1"]


@pytest.mark.long
def test_a_port_that_goes_down_moves_the_job_and_reboots_nothing(cluster, head, gpu01, repairs):
    job = cluster.hold(ON_GPU01, "[ \"$SLURM_RESTART_COUNT\" ] && exit; trap 'exit 1' EXIT")
    gpu01.fault("ib-down", 0)
    head.sh(f"touch go-{job.id}", "user1")
    repairs.await_next("gpu01", "No reset or reboot cures this")
    gpu01.fault("clear")
    assert (job.wait(), job["Restarts"]) == ("COMPLETED", "1")
    until(lambda: repairs.latest("gpu01")["outcome"] == "cleared")
