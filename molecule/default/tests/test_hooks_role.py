"""Setting the hooks up, upgrading them and taking them out."""

import pytest

from harness.lab_settings import SLURM_CONF

USE_THE_RUNTIME = ("job_hooks", "nccl_inspector", "enroot", "pyxis", "dcgm_exporter", "slurm_metrics", "job_reports")
NEED_THE_RUNTIME = [f"{name}_state" for name in ("runtime", *USE_THE_RUNTIME)]


def test_steps_switch_by_group_a_sites_prolog_stays_and_upgrades_disturb_no_job(cluster, gpu01, gpu02, more_inventory):
    for node in (gpu01, gpu02):
        node.write("/usr/local/sbin/site-prolog", "#!/bin/sh\ntouch /run/site-$SLURM_JOB_ID", "755")
    running = cluster.hold("-w gpu01 --gres=gpu:1 --comment=mps")
    busy = cluster.sbatch("-w gpu01", "until [ -e stop-$SLURM_JOB_ID ]; do gpuops health >/dev/null || exit; done")
    gpu01.sh("echo >>/opt/gpuops/current/lib/gpuops/cli.py")
    more_inventory("[plain]\ngpu02\n[plain:vars]\ngpuops_hooks_mps=false\n")

    run = cluster.site("--tags=job_hooks", slurm_conf={**SLURM_CONF, "Prolog": "/usr/local/sbin/site-prolog"})

    assert any(change.startswith("install gpuops") for change in run.changes["gpu01"])
    cluster.head.sh(f"touch stop-{busy.id}", "user1")
    assert (busy.wait(), running.release()) == ("COMPLETED", "COMPLETED")
    assert gpu01.sh("pgrep -f '[m]ps-control'", check=False) == ""
    job = cluster.sbatch("-w gpu02 --gres=gpu:1 --comment=mps", "true")
    job.wait()
    assert "switched off" in job.output
    assert gpu02.exists(f"/run/site-{job.id}")


@pytest.mark.long
def test_the_hooks_can_be_removed_under_a_job_and_not_brought_back_by_halves(cluster, gpu01):
    job = cluster.hold("-N2 --gres=gpu:1")
    cluster.site("--tags=job_hooks,monitoring", **dict.fromkeys(NEED_THE_RUNTIME, "absent"))
    assert not gpu01.exists("/opt/gpuops")
    assert "gpuops.so" not in gpu01.sh("cat /run/slurm/conf/plugstack.conf; ls /usr/local/lib/gpuops")
    assert job.release() == "COMPLETED"
    assert cluster.srun("-w gpu01 --gres=gpu:1 hostname") == "gpu01"

    assert "has not installed on gpu02" in cluster.refused("--tags=job_hooks", "--limit=gpu01").said
    cluster.site()
    cluster.await_idle("gpu01", "gpu02")
