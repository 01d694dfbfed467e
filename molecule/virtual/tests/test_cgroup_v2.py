"""Confinement and cleaning up, under the cgroups that today's distributions boot with."""

import json
import subprocess

from harness.jobs import OPENABLE
from harness.waiting import until


def test_a_job_gets_its_own_gpus_and_memory_and_no_more(cluster, head, gpu01):
    assert gpu01.sh("stat --file-system --format=%T /sys/fs/cgroup") == "cgroup2fs"
    assert cluster.srun(f"--gres=gpu:2 {OPENABLE}").split() == ["0", "1"]
    greedy = "srun --mem=100M python3 -c 'x = b\"1\" * ({} << 20)'"
    assert head.run(greedy.format(20), "user1").rc == 0
    assert head.run(greedy.format(300), "user1").rc != 0
    cluster.play("verify", verify_user="user1")


def test_a_neighbours_process_is_known_by_its_cgroup_and_an_escaped_one_is_ended(cluster, gpu01):
    first, second = (cluster.hold("--gres=gpu:1", "cuda-app 900 &").says("pid") for _ in range(2))
    gpu01.sh("systemd-run --unit=escaped --collect --uid=user1 -E CUDA_VISIBLE_DEVICES=0 cuda-app 900")
    escaped = gpu01.sh("systemctl show --value -p MainPID escaped")
    until(lambda: gpu01.sh(f"find /run/standins/driver -name {escaped}"))
    (neighbour,) = (json.loads(line)["pid"] for line in second.output.splitlines() if "pid" in line)
    assert first.release() == "COMPLETED"
    assert [gpu01.exists(f"/proc/{pid}") for pid in (escaped, neighbour)] == [False, True]
    assert second.release() == "COMPLETED"
    cluster.await_idle("gpu01")


def test_no_job_starts_on_a_sick_gpu(cluster, gpu01):
    gpu01.stop_watching()
    gpu01.fault("xid79", 3)
    job = cluster.sbatch("--gres=gpu:1", "hostname")
    until(lambda: cluster.node("gpu01") == "drained gpuops: GPU 3 (0000:9b:00.0) Xid 79, fell off the bus")
    assert (job.state, job.output) == ("PENDING", "")
    gpu01.fault("clear")
    gpu01.watch_again()
    assert (job.wait(), job.output) == ("COMPLETED", "gpu01")


def test_a_login_is_adopted_into_the_job(cluster, gpu01):
    cluster.site("--tags=pam_adopt", "--limit=gpu01", pam_adopt_state="present")
    job = cluster.hold("--gres=gpu:1")
    seen = subprocess.run(gpu01.login("user1", f"cat /proc/self/cgroup; {OPENABLE}"), capture_output=True, text=True)
    group, *gpus = seen.stdout.split()
    assert (f"job_{job.id}/step_extern" in group, gpus) == (True, ["0"])
    assert subprocess.run(gpu01.login("user2", "true"), capture_output=True).returncode != 0
