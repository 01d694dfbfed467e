"""What a job finds, what it leaves, and the site's own scripts."""

import json
import subprocess

import pytest

from harness.waiting import until
from standins.description import DRIVER_VERSION, gpu_uuid

pytestmark = pytest.mark.usefixtures("hooks")


def escape(machine, gpu):
    """A process of user1 on that GPU, outside the job, as one started through SSH or Docker is."""
    machine.sh(f"systemd-run --unit=escaped{gpu} --collect --uid=user1 -E CUDA_VISIBLE_DEVICES={gpu} cuda-app 100")
    pid = machine.sh(f"systemctl show --value -p MainPID escaped{gpu}")
    until(lambda: machine.sh(f"find /run/standins/driver -name {pid}"))
    return pid


def test_ending_one_job_touches_neither_the_users_other_job_nor_their_login(cluster, gpu01):
    gpu01.sh(": >/proc/sys/vm/drop_caches")
    with subprocess.Popen(gpu01.login("user1", "cat"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as login:
        first, second = (cluster.hold("-w gpu01 --gres=gpu:1", "cuda-app 100 &").says("pid") for _ in range(2))
        escaped = escape(gpu01, 0)
        assert first.release() == "COMPLETED"
        assert not gpu01.exists(f"/proc/{escaped}")
        (other,) = (json.loads(line)["pid"] for line in second.output.splitlines() if "pid" in line)
        assert gpu01.exists(f"/proc/{other}")
        assert login.communicate(b"still here")[0] == b"still here"
    assert second.release() == "COMPLETED"
    assert gpu01.sh("cat /proc/sys/vm/drop_caches") == ""
    cluster.await_idle("gpu01")


def test_what_survives_the_grace_period_drains_until_it_is_gone(cluster, hooks, gpu01):
    hooks.set(grace_seconds=1)
    job = cluster.hold("-w gpu01 --gres=gpu:1")
    pid = escape(gpu01, 0)
    gpu01.sh("rm -f $(find /run/standins/driver -path '*/processes/*' ! -name " + pid + ")")
    gpu01.fault("stuck", 0)
    job.release()
    hooks.periodic(gpu01)
    assert cluster.node("gpu01") == f"drained gpuops: process {pid} of job {job.id} survives SIGKILL"
    gpu01.fault("clear")
    hooks.periodic(gpu01)
    assert cluster.node("gpu01") == "idle"


def test_clocks_are_reset_on_the_jobs_gpus_and_the_record_says_who_used_which(cluster, hooks, gpu02):
    gpu02.sh("echo 1 | tee /run/standins/driver/*/locked_clocks")
    job = cluster.sbatch("-w gpu02 --gres=gpu:2", "CUDA_VISIBLE_DEVICES=1 cuda-app 0.5")
    job.wait()
    assert gpu02.sh("cat /run/standins/driver/*/locked_clocks").split() == list("00111111")
    record = hooks.record(job, gpu02)
    assert (record["format"], record["driver"], record["user"]) == (1, DRIVER_VERSION, "user1")
    assert [gpu["uuid"] for gpu in record["gpus"]] == [gpu_uuid("gpu02", 0), gpu_uuid("gpu02", 1)]
    assert record["processes"] == [
        {"pid": json.loads(job.output)["pid"], "gpu": gpu_uuid("gpu02", 1), "memory_mb": 20000}
    ]
    assert 35 <= record["gpus"][0]["energy_j"] <= 70 * (record["ended"] - record["started"] + 5)
    assert {"gpu_count", "health", "fabric", "gpu_reset", "cleanup"} <= {step["name"] for step in record["steps"]}


def test_a_full_reset_and_dropping_caches_need_the_whole_node(cluster, hooks, gpu01):
    hooks.set(full_reset=True)
    gpu01.sh(": >/proc/sys/vm/drop_caches")
    resets = "cat /run/standins/driver/0000:18:00.0/resets"
    before = int(gpu01.sh(resets))
    cluster.sbatch("-w gpu01 --gres=gpu:1", "true").wait()
    assert int(gpu01.sh(resets)) == before
    cluster.sbatch("-w gpu01 --exclusive --gres=gpu:8", "true").wait()
    assert (int(gpu01.sh(resets)), gpu01.sh("cat /proc/sys/vm/drop_caches")) == (before + 1, "3")


def test_site_scripts_run_in_order_and_a_slow_one_skips_no_cleanup(cluster, hooks, gpu01):
    hooks.set(script_seconds=1)
    for name in ("prolog.d/20-b", "prolog.d/10-a", "prolog.d/15-old~", "epilog.d/30-c"):
        gpu01.write(f"/etc/gpuops/{name}", '#!/bin/sh\necho "${0##*/}" >>/run/order-$SLURM_JOB_ID', "755")
    gpu01.write("/etc/gpuops/epilog.d/10-slow", "#!/bin/sh\nsleep 100", "755")
    job = cluster.sbatch("-w gpu01 --gres=gpu:1 --comment=mps", "true")
    job.wait()
    assert gpu01.sh(f"cat /run/order-{job.id}").split() == ["10-a", "20-b", "30-c"]
    assert gpu01.sh("pgrep -f '[m]ps-control'; pgrep -xf 'sleep 100'; ls /run/gpuops/jobs") == ""
    hooks.periodic(gpu01)
    assert cluster.node("gpu01") == "drained gpuops: /etc/gpuops/epilog.d/10-slow failed: no answer within 1 s"


def test_an_epilog_may_come_alone_twice_or_never(cluster, hooks, gpu01):
    job = cluster.sbatch("-w gpu01 --gres=gpu:1", "cuda-app")
    job.wait()
    record = hooks.record(job)
    hooks.call(gpu01, "epilog", job.id)
    hooks.call(gpu01, "epilog", 999998)
    assert hooks.record(job) == record

    hooks.call(gpu01, "prolog", 999999, COMMENT="mps")
    assert gpu01.infra.service("gpuops-mps-999999-0").is_running
    hooks.periodic(gpu01)
    assert gpu01.sh("pgrep -f '[m]ps-control'; ls /run/gpuops/jobs") == ""
    assert cluster.node("gpu01") == "idle"


def test_a_full_disk_drains_nothing(cluster, gpu01):
    full = "/var/lib/gpuops/jobs /run/gpuops/jobs"
    gpu01.sh(f"for d in {full}; do mkdir -p $d; mount -t tmpfs -o size=4k x $d; cat /dev/zero >$d/full; done; true")
    try:
        assert cluster.sbatch("-w gpu01 --gres=gpu:1 --comment=mps", "cuda-app").wait() == "COMPLETED"
        cluster.await_idle("gpu01")
        assert gpu01.sh("pgrep -f '[m]ps-control'", check=False) == ""
    finally:
        gpu01.sh(f"umount {full}")


def test_the_default_prolog_starts_no_program_and_asks_slurm_nothing(hooks, gpu01):
    spy = """
import runpy, sys
events = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.system", "socket.connect")
sys.addaudithook(lambda event, arguments: event in events and print(event, arguments, file=open("/run/spied", "a")))
runpy.run_path("/opt/gpuops/current/bin/hook", run_name="__main__")
"""
    gpu01.write("/run/spy.py", spy)
    for comment, expected in (("", False), ("dcgmstats", True)):
        hooks.call(gpu01, "prolog", 999997, program="python3 /run/spy.py", COMMENT=comment)
        assert gpu01.exists("/run/spied") == expected
        hooks.call(gpu01, "epilog", 999997)
    gpu01.sh("rm /run/spied")
