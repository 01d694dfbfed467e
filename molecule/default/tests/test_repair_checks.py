"""The checks beyond GPUs, the site's own scripts, and the test of an idle node."""

import pytest

from harness.waiting import until

pytestmark = pytest.mark.long
IDLE_TEST = "rm -f /var/lib/gpuops/idle-test.json; systemctl start gpuops-idle-test"


def test_a_missing_mount_and_a_full_disk_drain_until_they_clear_and_move_no_job(cluster, gpu01, repairs):
    cluster.site("--tags=job_hooks", "--limit=gpu01", hooks_mounts=["/mnt"])
    try:
        until(lambda: cluster.node("gpu01") == "drained gpuops: /mnt is not mounted")
        gpu01.sh("mount -t tmpfs -o size=200m scratch /mnt")
        job = cluster.hold("-w gpu01 --gres=gpu:1", "trap 'exit 1' EXIT")
        gpu01.sh("fallocate -l 199m /mnt/all")
        assert (job.release(), job["Restarts"]) == ("FAILED", "0")
        assert cluster.node("gpu01") == "drained gpuops: /mnt has less than 4 MB free"
        gpu01.sh("rm /mnt/all")
        cluster.await_idle("gpu01")
        assert repairs.of("gpu01") == []
    finally:
        cluster.site("--tags=job_hooks", "--limit=gpu01")
        gpu01.sh("umount /mnt", check=False)


def test_a_script_saved_on_windows_is_deployed_run_and_taken_back(cluster, gpu01, tmp_path):
    (script := tmp_path / "10-note.sh").write_bytes(b"\xef\xbb\xbf#!/bin/sh\r\necho $SLURM_JOB_ID >/run/noted\r\n")
    options = ("--tags=job_hooks", "--limit=gpu01")
    gpu01.write("/etc/gpuops/prolog.d/theirs", "#!/bin/sh\n", "755")
    cluster.site(*options, hooks_scripts={"prolog": [str(script)]})
    assert cluster.site(*options, hooks_scripts={"prolog": [str(script)]}).changes == {}
    assert cluster.srun("-w gpu01 sh -c 'echo $SLURM_JOB_ID; cat /run/noted' | uniq -c").startswith("2 ")
    cluster.site(*options)
    assert gpu01.sh("ls /etc/gpuops/prolog.d; rm /etc/gpuops/prolog.d/theirs") == "theirs"


def test_an_idle_node_far_below_its_peers_is_drained(cluster, gpu01, gpu02, repairs):
    repairs.set(gpu01, furthest="off")
    gpu01.fault("narrow", 6)
    for node in (gpu02, gpu01):
        node.sh(IDLE_TEST)
    gpu01.sh("/opt/gpuops/current/bin/hook")
    assert cluster.node("gpu02") == "idle"
    assert "GPU 6 (0000:ca:00.0) reaches 27.2 GB/s to the GPU, and its peers 54.4" in cluster.node("gpu01")
    gpu01.fault("clear")
    repairs.set(gpu01, furthest="reset")
    repairs.await_repaired("gpu01")


def test_the_idle_test_gives_way_to_a_job(cluster, gpu01, repairs):
    gpu01.fault("dcgm-hang", 0)  # so that the test would never end by itself
    gpu01.sh(f"{IDLE_TEST} --no-block")
    until(lambda: gpu01.sh("pgrep -f '[d]cgmi discovery'", check=False))
    assert cluster.srun("-w gpu01 --gres=gpu:8 systemctl show --value -p ActiveState gpuops-idle-test") == "inactive"
    assert (cluster.node("gpu01").startswith("drain"), gpu01.exists("/var/lib/gpuops/idle-test.json")) == (False, False)
