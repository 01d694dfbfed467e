"""Installing NCCL Inspector and PreConf: in an image, in a jail, for all jobs, and not at all."""

import pytest

from lab.layout import INSTALLED_IMAGE
from lab.podman import common_options, podman

PLUGINS = ("usr/local/lib/gpuops/spank_gpuops.so", "usr/local/lib/gpuops/nccl-inspector/libnccl-profiler-inspector.so")
SHOW = "cd {} && ls -L " + " ".join(PLUGINS) + " >/dev/null && cat etc/slurm/plugstack.conf"


def test_the_image_holds_both_plugins_with_preconf_off():
    plugstack = podman("run", "--rm", *common_options(), INSTALLED_IMAGE, "sh", "-c", SHOW.format("/"))
    assert "spank_gpuops.so preconf enabled=True all-jobs=False" in plugstack


@pytest.mark.long
def test_a_jail_all_jobs_and_removal(cluster, head, gpu01, more_inventory):
    theirs = "optional /opt/other.so key=value"
    gpu01.sh(f"mkdir -p /srv/jail/usr /srv/jail/etc/slurm; echo {theirs} >/srv/jail/etc/slurm/plugstack.conf")
    original = head.sh("cat /etc/slurm/plugstack.conf")
    head.sh(f"echo {theirs} >>/etc/slurm/plugstack.conf")
    more_inventory("[slurm_compute]\ngpu01 gpuops_nccl_roots=/srv/jail\n")
    cluster.site("--tags=nccl_inspector", "--limit=gpu01")
    assert "all-jobs=False" in gpu01.sh(SHOW.format("/srv/jail"))

    cluster.site("--tags=nccl_inspector", "--limit=gpu01", nccl_all_jobs=True)
    assert "NCCL_INSPECTOR_ENABLE=1" in cluster.srun("env")
    assert "NCCL_INSPECTOR" not in cluster.srun("--nccl-inspector=off env")

    run = cluster.site("--tags=nccl_inspector", nccl_inspector_libraries=[])
    assert "github.com/NVIDIA/nccl" in run.said
    assert "unrecognized option" in head.run("srun --nccl-inspector true", "user1").stderr
    assert "TORCH_NCCL_DEBUG_INFO_TEMP_FILE=/home/nccl-inspector/" in cluster.srun("env")
    assert gpu01.sh("find /srv/jail -type f | xargs cat") == theirs
    assert theirs in gpu01.sh("cat /run/slurm/conf/plugstack.conf")

    head.write("/etc/slurm/plugstack.conf", original + "\n")
    del cluster.inventories[1:]
    cluster.site("--tags=nccl_inspector")


@pytest.mark.long
def test_a_dump_root_that_is_not_shared_is_refused(cluster):
    said = cluster.refused("--tags=nccl_inspector", "--limit=gpu01", nccl_dump_root="/var/tmp/dumps").said
    assert "set gpuops_nccl_dump_root to a shared directory" in said
    # Flight Recorder is on by default, so it must not stop a cluster that shares nothing.
    cluster.site("--tags=nccl_inspector", "--limit=gpu01", nccl_dump_root="/var/tmp/dumps", nccl_inspector_libraries=[])
    assert "TORCH_" not in cluster.srun("-w gpu01 env")
    cluster.site("--tags=nccl_inspector", "--limit=gpu01")
