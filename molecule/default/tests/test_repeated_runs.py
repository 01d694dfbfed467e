"""Running site again: on a sound cluster, on a damaged one, and after it was killed."""

import pytest


@pytest.mark.long
def test_a_second_run_and_a_check_change_nothing_and_fetch_nothing(cluster):
    def observed():
        # Refreshing the lists of any repository would reach this one too.
        return [(machine.pids(), machine.sh("journalctl -qu standin-mirror | wc -l")) for machine in cluster]

    before = observed()
    assert cluster.site().changes == {}
    assert cluster.site("--check").changes == {}
    assert observed() == before


def test_an_edited_file_a_stopped_service_a_removed_package_and_a_wrong_key_are_repaired(cluster, head, gpu01, gpu02):
    files = cluster.slurm_files()
    job = cluster.hold("-w gpu01 --gres=gpu:1")
    head.sh("echo KillWait=1 >>/etc/slurm/slurm.conf")
    gpu01.sh("systemctl disable --now slurmd")
    gpu02.sh("dpkg --remove --force-depends logrotate")
    gpu02.sh("head -c 1024 /dev/urandom >/etc/munge/munge.key; systemctl restart munge")

    run = cluster.site("--diff")

    assert {"enable slurmd.service", "start slurmd.service"} <= set(run.changes["gpu01"])
    assert {"install logrotate", "write /etc/munge/munge.key"} <= set(run.changes["gpu02"])
    assert head.sh("base64 -w0 /etc/munge/munge.key")[:40] not in run.said
    assert cluster.slurm_files() == files
    assert job.release() == "COMPLETED"
    assert sorted(cluster.srun("-N2 hostname").split()) == ["gpu01", "gpu02"]


def test_the_image_playbook_refuses_a_live_node(cluster, gpu01):
    assert "may be part of a cluster" in cluster.refused("--limit=gpu01", playbook="image").said
    assert gpu01.exists("/etc/munge/munge.key")


@pytest.mark.long
def test_modules_also_run_without_the_cache_and_where_it_cannot_be_kept(cluster, gpu01):
    common = ("--tags=common", "--limit=gpu01")
    gpu01.sh("rm -r /run/gpuops-modules /etc/apt/apt.conf.d/90gpuops")
    assert cluster.site(*common, module_cache=False).changes == {"gpu01": ["write /etc/apt/apt.conf.d/90gpuops"]}
    assert not gpu01.exists("/run/gpuops-modules")
    gpu01.sh("touch /run/gpuops-modules")
    try:
        assert cluster.site(*common).changes == {}
    finally:
        gpu01.sh("rm /run/gpuops-modules")
