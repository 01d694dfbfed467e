"""Break a GPU, submit a job, and look at what happens."""

import json

import pytest

from harness.waiting import until

pytestmark = pytest.mark.usefixtures("hooks")


def test_a_batch_job_leaves_a_sick_node_by_itself_and_the_repaired_node_comes_back(cluster, hooks, gpu01):
    gpu01.fault("xid79", 3)
    # Slurm picks gpu01 first. The job's own GPU is healthy.
    job = cluster.sbatch("--gres=gpu:1", "hostname")
    assert job.wait() == "COMPLETED"
    assert (job.output, job["Restarts"]) == ("gpu02", "1")
    assert cluster.node("gpu01") == "drained gpuops: GPU 3 (0000:9b:00.0) Xid 79, fell off the bus"
    gpu01.fault("clear")
    hooks.unpause()
    cluster.await_idle("gpu01")


def test_a_job_starts_on_none_of_its_nodes(cluster, head, gpu02):
    gpu02.fault("ecc", 5)
    gpu02.write("/etc/gpuops/prolog.d/never", "#!/bin/sh\ntouch /home/user1/started", "755")
    batch = cluster.sbatch("-N2 --no-requeue", "touch started")
    assert batch.wait() != "COMPLETED"
    assert not head.exists("/home/user1/started")
    assert cluster.node("gpu02").endswith("gpuops: GPU 5 (0000:ba:00.0) has uncorrected ECC errors (2)")
    cluster.await_idle("gpu01")


def test_it_does_not_either_when_the_failing_prolog_is_the_last_to_end(cluster, head, gpu02):
    array = cluster.sbatch("-N2 --hold --array=1-2 --output=/dev/null", "touch started-$SLURM_ARRAY_TASK_ID; sleep 99")
    head.sh(f"rm -f ~user1/started*; scontrol release {array.id}_1")
    until(lambda: head.exists("/home/user1/started-1"))
    gpu02.write("/etc/gpuops/prolog.d/slow", "#!/bin/sh\nsleep 0.7; exit 1", "755")

    head.sh(f"scontrol release {array.id}_2")
    tasks = f"squeue --noheader --array --sort=i --jobs={array.id} --Format=State,RestartCnt"
    until(lambda: head.sh(tasks).split() == ["RUNNING", "0", "PENDING", "1"], what=lambda: head.sh(tasks))
    head.sh("scontrol update NodeName=gpu02 State=RESUME")
    assert cluster.sbatch("-N2 --no-requeue", "touch started-3").wait() == "CANCELLED"
    assert head.sh("ls started*", "user1") == "started-1"
    head.sh("scontrol update NodeName=gpu02 State=RESUME")
    assert "prolog.d/slow failed: exit status 1, on gpu02" in head.run("srun -N2 true", "user1").stderr


def test_a_job_that_is_cancelled_in_a_failing_prolog_leaves_slurmd_nothing_to_retry(cluster, head, gpu01):
    gpu01.write("/etc/gpuops/prolog.d/slow", "#!/bin/sh\ntouch /run/in-prolog-$SLURM_JOB_ID; sleep 1; exit 1", "755")
    job = cluster.sbatch("-w gpu01 --no-requeue", "true")
    until(lambda: gpu01.exists(f"/run/in-prolog-{job.id}"))
    head.sh(f"scancel {job.id}")
    assert job.wait() == "CANCELLED"
    assert "prolog.d/slow failed" in cluster.node("gpu01")
    assert f"Could not launch job {job.id}" not in gpu01.sh("cat /var/log/slurm/slurmd.log")


@pytest.mark.parametrize(
    ("fault", "part", "reason"),
    [
        ("missing", 7, "GPU 7 (0000:db:00.0) is missing from the PCI bus"),
        ("lost", 0, "GPU 0 (0000:18:00.0) fell off the bus"),
        ("hang", 2, "GPU 2 (0000:3a:00.0) hangs in NVML: no answer within 2 s"),
        ("ib-down", 1, "port mlx5_1:1 is DOWN (Polling)"),
    ],
)
def test_the_prolog_drains_with_the_cause(cluster, hooks, head, gpu01, fault, part, reason):
    hooks.set(deadline_seconds=2)
    gpu01.fault(fault, part)
    assert head.run("srun -w gpu01 true", "user1").rc != 0
    assert cluster.node("gpu01").endswith(f" gpuops: {reason}")


@pytest.mark.parametrize(
    ("fault", "verdict", "words"),
    [
        ("remap", "fail", "could not remap a memory row"),
        ("recovery", "fail", "needs a reset"),
        ("nvlink", "fail", "has 16 of 18 NVLinks up"),
        ("fabric", "fail", "is Fabric Manager running?"),
        ("degraded", "fail", "degraded bandwidth"),
        ("overheat", "fail", "too hot"),
        ("ib-slow", "fail", "runs at 100 Gb/s, not 400"),
        ("ib-flap", "fail", "went down 3 times"),
        ("throttle", "warn", "thermally throttled"),
        ("narrow", "warn", "x8, not x16"),
    ],
)
def test_health_and_the_periodic_check_agree(cluster, hooks, gpu02, fault, verdict, words):
    hooks.periodic(gpu02)
    gpu02.fault(fault, 1)
    result = gpu02.run("gpuops health --json")
    report = json.loads(result.stdout)
    assert (report["verdict"], result.rc) == (verdict, int(verdict == "fail"))
    assert words in report["findings"][0]["message"]
    hooks.periodic(gpu02)
    assert (words in cluster.node("gpu02")) == (verdict == "fail")


def test_an_applications_xid_is_recorded_and_a_hardware_xid_stands_until_a_reset(cluster, hooks, gpu01):
    job = cluster.hold("-w gpu01 --gres=gpu:1")
    gpu01.fault("xid13", 0)
    job.release()
    assert [finding["xid"] for finding in hooks.record(job)["findings"]] == [13]
    cluster.await_idle("gpu01")

    job = cluster.hold("-w gpu01 --gres=gpu:1")
    gpu01.fault("xid119", 0)
    job.release()
    gpu01.sh(": >/dev/kmsg")
    hooks.periodic(gpu01)
    assert "Xid 119" in cluster.node("gpu01")
    assert gpu01.run("gpuops health reset 1").rc == 0
    hooks.periodic(gpu01)
    assert "Xid 119" in cluster.node("gpu01")
    gpu01.sh("systemctl stop nvidia-dcgm; nvidia-smi -r -i 0; systemctl start nvidia-dcgm")
    hooks.periodic(gpu01)
    assert cluster.node("gpu01") == "idle"


def test_an_administrators_drain_is_neither_overwritten_nor_lifted(cluster, hooks, head, gpu01):
    head.sh("scontrol update NodeName=gpu01 State=DRAIN Reason='new fans'")
    for fault in ("ecc", "clear"):
        gpu01.fault(fault)
        hooks.periodic(gpu01)
        assert cluster.node("gpu01") == "drained new fans"


def test_slurms_own_drain_is_lifted_but_not_for_ever(cluster, hooks, head, gpu01):
    gpu01.sh("rm -f /var/lib/gpuops/drains.json")
    hooks.set(resumes_per_day=2)
    states = []
    for _ in range(3):
        head.sh("scontrol update NodeName=gpu01 State=DRAIN Reason='Kill task failed (JobId=7)'")
        hooks.periodic(gpu01)
        states.append(cluster.node("gpu01"))
    assert [state[:4] for state in states] == ["idle", "idle", "drai"]
    assert states[2].endswith("resumed too often: resume it by hand")


def test_a_users_process_outside_any_job_gives_way_to_a_job(cluster, gpu01):
    gpu01.sh("systemd-run --unit=stray --collect --uid=user2 --setenv=CUDA_VISIBLE_DEVICES=1 cuda-app 100")
    pid = gpu01.sh("systemctl show --value -p MainPID stray")
    until(lambda: gpu01.sh(f"find /run/standins/driver -name {pid}"))
    assert cluster.srun("-w gpu01 --gres=gpu:1 hostname") == "gpu01"
    assert gpu01.exists(f"/proc/{pid}")
    assert cluster.srun("-w gpu01 --gres=gpu:8 hostname") == "gpu01"
    assert not gpu01.exists(f"/proc/{pid}")


def test_a_process_of_roots_keeps_jobs_off_its_gpu_and_is_not_killed(cluster, hooks, head, gpu01):
    gpu01.sh("systemd-run --unit=stranger --setenv=CUDA_VISIBLE_DEVICES=1 cuda-app 100")
    try:
        pid = gpu01.sh("systemctl show --value -p MainPID stranger")
        until(lambda: gpu01.sh(f"find /run/standins/driver -name {pid}"))
        assert cluster.srun("-w gpu01 --gres=gpu:1 hostname") == "gpu01"
        cluster.await_idle("gpu01")
        assert head.run("srun -w gpu01 --gres=gpu:2 true", "user1").rc != 0
        cluster.end_all_jobs()
        hooks.periodic(gpu01)
        assert "GPU 1 (0000:2a:00.0) is in use by process" in cluster.node("gpu01")
        assert gpu01.infra.service("stranger").is_running
    finally:
        gpu01.sh("systemctl stop stranger")
    hooks.periodic(gpu01)
    assert cluster.node("gpu01") == "idle"


def test_without_a_record_slurms_count_is_expected(hooks, gpu01):
    hooks.set(gpus=None)
    assert gpu01.run("gpuops health").rc == 0
    gpu01.fault("missing", 2)
    assert "the node has 7 GPUs, and Slurm expects 8" in gpu01.run("gpuops health").stdout


def test_health_inside_a_job_judges_only_what_it_can_see(cluster):
    report = json.loads(cluster.srun("-w gpu02 --gres=gpu:2 gpuops health --json"))
    assert (report["verdict"], len(report["gpus"])) == ("pass", 2)


def test_the_diagnostic_follows_a_failed_job_and_its_finding_stands(cluster, hooks, gpu01):
    hooks.set(diag_after_failure=2)
    gpu01.fault("diag", 0)
    cluster.sbatch("-w gpu01 --gres=gpu:1", "true").wait()
    cluster.await_idle("gpu01")
    job = cluster.sbatch("-w gpu01 --gres=gpu:1", "exit 3")
    job.wait()
    hooks.periodic(gpu01)
    assert "GPU 0 (0000:18:00.0) failed DCGM's memory test" in cluster.node("gpu01")
    assert "Row remapping" in gpu01.sh(f"cat /var/log/gpuops/dcgm-diag/{job.id}.epilog.*")
    assert gpu01.run("ls /var/log/gpuops/dcgm-diag", "user1").rc != 0


def test_diagnostics_take_turns_and_a_hanging_dcgm_drains_nothing(cluster, hooks, gpu01):
    hooks.set(diag_before=1, deadline_seconds=2)
    for job in [cluster.sbatch("-w gpu01 --gres=gpu:1", "true") for _ in range(2)]:
        assert job.wait() == "COMPLETED"
        assert "exit status 0" in hooks.did(job, "diagnostic")
    gpu01.fault("dcgm-hang")
    job = cluster.sbatch("-w gpu01 --gres=gpu:1 --comment=dcgmstats", "true")
    assert job.wait() == "COMPLETED"
    assert "no answer within 2 s" in hooks.did(job, "diagnostic")
    assert "--comment=dcgmstats failed on gpu01" in job.output
    cluster.await_idle("gpu01")


def test_a_reset_that_did_nothing_forgets_no_xid(cluster, hooks, gpu01):
    gpu01.fault("noreset", 2)
    gpu01.fault("xid119", 2)
    hooks.periodic(gpu01)
    result = gpu01.run("gpuops health reset 2")
    assert (result.rc, "shows no sign of a reset" in result.stderr) == (1, True)
    hooks.periodic(gpu01)
    assert "Xid 119" in cluster.node("gpu01")


def test_a_reset_also_stops_services_that_are_starting_or_wait_their_turn(cluster, hooks, gpu01):
    slow = "/run/systemd/system/nvidia-dcgm.service.d"
    once = 'sh -c "! rm /run/slow-start || sleep 60"'
    gpu01.sh(f"mkdir -p {slow}; printf '[Service]\\nExecStartPost={once}\\n' >{slow}/slow.conf; touch /run/slow-start")
    try:
        gpu01.sh("systemctl daemon-reload; systemctl stop dcgm-exporter nvidia-dcgm")
        gpu01.sh("systemctl start --no-block nvidia-dcgm dcgm-exporter")
        until(lambda: not gpu01.exists("/run/slow-start"))
        assert gpu01.sh("systemctl is-active nvidia-dcgm dcgm-exporter", check=False).split() == [
            "activating",
            "inactive",
        ]
        gpu01.sh("gpuops health reset 5")
        assert gpu01.sh("systemctl is-active nvidia-dcgm dcgm-exporter").split() == ["active", "active"]
    finally:
        gpu01.sh(f"rm -r {slow}; systemctl daemon-reload; systemctl restart nvidia-dcgm dcgm-exporter")


def test_only_a_reset_of_the_whole_node_clears_a_switch(cluster, hooks, gpu01):
    gpu01.fault("sxid", 0)
    hooks.periodic(gpu01)
    assert "Run gpuops health reset all" in gpu01.sh("gpuops health reset 3")
    # A GPU's second reset shows only once its energy counter has risen again.
    gpu01.sh("date -d '1 hour ago' +%s | tee /run/standins/driver/*/powered_since")
    gpu01.sh("gpuops health reset all")
    assert "sxid" not in gpu01.sh("cat /etc/lab/*.json")
    hooks.periodic(gpu01)
    assert (cluster.node("gpu01"), gpu01.infra.service("nvidia-fabricmanager").is_running) == ("idle", True)


def test_many_resets_in_a_row_leave_the_services_running(hooks, gpu01):
    gpu01.sh("for gpu in 0 1 2 4 6 7; do gpuops health reset $gpu; done", check=False)
    assert gpu01.sh("systemctl is-active nvidia-dcgm dcgm-exporter").split() == ["active", "active"]


@pytest.mark.parametrize(
    ("message", "drains"),
    [
        ("NVRM: GPU 0000:3a:00.0: RmInitAdapter failed! (0x62:0x40:1860)", True),
        ("pcieport 0000:00:01.1: AER: Uncorrected (Fatal) error received: 0000:3a:00.0", True),
        ("pcieport 0000:00:01.1: AER: Uncorrected (Fatal) error received: 0000:02:00.0", True),  # an NVSwitch
        ("pcieport 0000:00:01.1: AER: Uncorrected (Fatal) error received: 0000:fe:00.0", False),
        ("EDAC MC0: 1 UE memory read error on DIMM_A1", True),
    ],
)
def test_the_live_check_reads_the_kernel_log_as_explain_does(cluster, hooks, gpu01, message, drains):
    gpu01.sh(f"cd /opt; python3 -B -c 'from standins import kernel; kernel.log(\"{message}\")'")
    hooks.periodic(gpu01)
    assert cluster.node("gpu01").startswith("drained gpuops: ") == drains
    assert gpu01.run("gpuops health explain /dev/kmsg").rc == 1


def test_health_fails_while_a_sites_script_does(hooks, gpu01):
    gpu01.write("/etc/gpuops/health.d/scratch", "#!/bin/sh\necho /scratch is full; exit 1", "755")
    hooks.periodic(gpu01)
    result = gpu01.run("gpuops health", "user1")
    assert (result.rc, "/scratch is full" in result.stdout) == (1, True)


def test_a_heterogeneous_job_starts_on_none_of_its_parts(cluster, head, gpu02):
    head.sh("rm -f ~user1/started")
    gpu02.write("/etc/gpuops/prolog.d/slow", "#!/bin/sh\nsleep 3; exit 1", "755")
    job = cluster.sbatch("-w gpu01 --gres=gpu:1 : -w gpu02 --gres=gpu:1", "touch started")
    until(lambda: cluster.node("gpu02").startswith("drained"), 90)
    until(lambda: job["Restarts"] == "1")
    assert not head.exists("/home/user1/started")
    gpu02.sh("rm /etc/gpuops/prolog.d/slow; scontrol update NodeName=gpu02 State=RESUME")
    # Only backfill starts such a job, and that sleeps while nothing happens.
    until(lambda: cluster.srun("true") or head.exists("/home/user1/started"))
    assert job.wait() == "COMPLETED"
    head.sh("rm ~user1/started")
