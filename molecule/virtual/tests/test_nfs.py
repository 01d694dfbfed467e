"""/home is the head's, and root is squashed on the other hosts."""

import pytest

from harness.waiting import until
from lab import machines
from lab.layout import SSH_KEY

DUMPS = "/home/nccl-inspector"
HOME = {"path": "/home", "hide_local": True}
MOUNTED = "findmnt --noheadings --output=SOURCE,FSTYPE --mountpoint"


def test_home_is_shared_with_the_cluster_alone(cluster, head, door, gpu01):
    assert cluster.site("--tags=nfs,users").changes == {}
    for client in (door, gpu01):
        assert client.sh(f"{MOUNTED} /home").split() == [f"{head.address}:/home", "nfs4"]
        assert "Permission denied" in client.run("touch /home/roots").stderr
    assert set(head.sh("exportfs").split()) == {"/home", head.address, door.address, gpu01.address}
    keys = gpu01.sh("cat .ssh/authorized_keys", "user3").splitlines()
    assert keys.count(SSH_KEY.with_suffix(".pub").read_text().strip()) == 1


@pytest.mark.parametrize("pipelining", ["true", "false"])
def test_site_works_although_root_cannot_read_the_home_of_ansibles_user(cluster, door, monkeypatch, pipelining):
    monkeypatch.setenv("ANSIBLE_PIPELINING", pipelining)
    assert "Permission denied" in door.run("ls ~admin/").stderr
    door.sh("rm -r /opt/gpuops")
    cluster.site("--tags=runtime", "--limit=door")
    assert door.sh("gpuops --version")


def test_dumps_and_statistics_reach_a_squashed_home_and_are_pruned(cluster, head, door, gpu01):
    gpu01.fault("throttle", 2)
    try:
        job = cluster.sbatch("--nccl-inspector --gres=gpu:4 --comment=dcgmstats", "srun nccl-app --children 4")
        assert job.wait() == "COMPLETED"
    finally:
        gpu01.fault("clear")
    assert "gpu01 GPU 2 is 80 ms late" in door.sh(f"gpuops job {job.id}", "user1")
    assert door.sh(f"stat -c %U dcgm-gpu-stats-gpu01-{job.id}.out", "user1") == "user1"
    door.sh(f"touch -d '30 days ago' $(find {DUMPS}/{job.id})", "user1")
    head.sh("systemctl start gpuops-nccl-prune")
    assert not head.exists(f"{DUMPS}/{job.id}")


def test_a_share_hides_nothing_and_is_not_unmounted_while_in_use(cluster, head, door):
    def shares(**data):
        return [HOME, {"path": "/srv/my-data", **data}]

    options = ("--tags=nfs", "--limit=door")
    door.write("/srv/my-data/thesis", "only copy")
    assert "would hide thesis" in cluster.refused(*options, nfs_shares=shares()).said
    door.sh("rm /srv/my-data/thesis")
    cluster.site(*options, nfs_shares=shares())
    head.write("/srv/my-data/set", "shared")
    assert door.sh("cat /srv/my-data/set") == "shared"

    door.sh("systemd-run --unit=reader --collect --working-directory=/srv/my-data sleep 900")
    assert "stays mounted" in cluster.refused(*options, nfs_shares=shares(state="absent")).said
    head.write("/srv/my-data/later", "still shared")
    assert door.sh("cat /srv/my-data/later") == "still shared"
    door.sh("systemctl stop reader")
    assert "stays exported" in cluster.site(*options, nfs_shares=shares(state="absent")).said
    assert (door.sh("ls /srv/my-data"), head.sh("cat /srv/my-data/set")) == ("", "shared")
    cluster.site("--tags=nfs", "--limit=gpu01", nfs_shares=shares(state="absent"))
    assert "my-data" not in head.sh("exportfs")


def test_home_is_back_before_slurmd_after_a_reboot(cluster, gpu01):
    gpu01.sh("sync")
    gpu01.hang_up()
    machines.reboot("gpu01")
    since = "systemctl show --value --property=ActiveEnterTimestampMonotonic"
    until(lambda: gpu01.infra.service("slurmd").is_running)
    assert 0 < int(gpu01.sh(f"{since} home.mount")) < int(gpu01.sh(f"{since} slurmd"))
    job = cluster.sbatch("--gres=gpu:1", "hostname")
    assert (job.wait(), job.output) == ("COMPLETED", "gpu01")


def test_a_node_without_its_share_takes_no_job_and_mounts_it_again(cluster, gpu01):
    # One command, since the login's own home is on that share.
    said = gpu01.sh(
        "systemctl stop gpuops-retry-home.timer; umount --lazy /home; gpuops health; "
        "systemctl start gpuops-retry-home.timer; until mountpoint -q /home; do sleep 1; done"
    )
    assert "the shared directory /home is not mounted" in said
    assert cluster.srun("ls -d /home/user1") == "/home/user1"


def test_a_clock_that_is_ten_minutes_off_is_corrected(cluster, head, door):
    """This machine is emulated, so its clock is its own, and chrony may set it."""
    assert door.sh("systemd-detect-virt") == "qemu"
    door.sh("rm -f /etc/systemd/system/chrony.service.d/lab.conf; systemctl daemon-reload")
    door.sh("systemctl stop chrony; date --set='+10 minutes'")
    cluster.site("--tags=time_sync,munge", "--limit=door")
    assert door.sh("srun hostname", "user1") == "gpu01"
