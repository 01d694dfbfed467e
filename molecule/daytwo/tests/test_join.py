"""Joining a cluster that someone set up by hand."""

import json

import pytest

from harness import by_hand
from harness.by_hand import HOSTS, SLURM_CONF, theirs
from harness.waiting import until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    inventory = "[slurm_head]\n{}\n[slurm_compute]\n{}\n{}\n[all:vars]\ngpuops_manage_slurm=false\n"
    with by_hand.running(tmp_path_factory.mktemp("join"), inventory) as cluster:
        yield cluster


def test_join_profile_a_job_and_leave(cluster, head):
    nodes = [cluster[name] for name in HOSTS]
    head.sh("rm -rf /home/user1/{slurm-*,go-*,.nccl-app} /home/nccl-inspector/*")
    cluster.await_idle("old1", "old2")
    old1, exporter = nodes[1], "prometheus-node-exporter"
    old1.sh(f"apt-get update -qq; apt-get install -qq --no-install-recommends {exporter}; systemctl start {exporter}")
    old1.sh("printf '# caf\\351\\n' >>/etc/slurm/hooks.conf")
    head.sh("printf '# caf\\351\\n' >>/etc/slurm/hooks.conf")
    before = theirs(nodes)
    bystander = cluster.hold("-N2 --gres=gpu:1")

    assert "old2 lacks" in cluster.refused("--limit=boss,old1", "--tags=slurm,job_hooks").said
    cluster.site()
    assert cluster.site().changes == {}
    assert head.sh("cat /etc/slurm/slurm.conf").partition(" #")[0] == f"{SLURM_CONF}\nInclude gpuops.conf"
    assert cluster.setting("SchedulerParameters") == "batch_sched_delay=0,nohold_on_prolog_fail"

    cluster["old2"].fault("throttle", 0)  # /dev/nvidia2, which is this gres.conf's third
    job = cluster.sbatch("-N2 --ntasks-per-node=2 --gres=gpu:2 --nccl-inspector", "srun nccl-app")
    assert job.wait() == "COMPLETED"
    (late,) = json.loads(head.sh(f"gpuops job {job.id} --json", "user1"))["stragglers"]
    assert (late["node"], late["gpu"]) == ("old2", 0)
    for node in nodes[1:]:
        assert node.sh(f"grep -cx {job.id} /run/theirs; : >/run/theirs") == "1"
        until(lambda node=node: "health" in node.sh("cat /run/theirs"))

    cluster.site(leave=True)
    assert theirs(nodes) == before
    assert [node.infra.service(exporter).is_running for node in nodes] == [False, True, False]
    assert not any(node.exists("/opt/gpuops") for node in nodes)
    assert (bystander.release(), bystander["Restarts"]) == ("COMPLETED", "0")
    assert cluster.srun("-N2 hostname").count("old") == 2
