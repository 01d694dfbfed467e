"""A site's own playbooks build a cluster from our roles, and look after it, without any playbook of ours."""

import pytest

from harness.cluster import Cluster
from harness.repairs import Repairs
from harness.runs import role
from harness.waiting import until
from lab import machines
from lab.layout import INVENTORY

pytestmark = pytest.mark.long
HOSTS = {"chief": "10.77.0.60", "own1": "10.77.0.61", "own2": "10.77.0.62"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    directory = tmp_path_factory.mktemp("roles")
    lines = [f"{name} ansible_host={address}" for name, address in HOSTS.items()]
    (directory / "hosts.ini").write_text("[slurm_head]\n{}\n[slurm_compute]\n{}\n{}\n".format(*lines))
    (directory / "group_vars").symlink_to(INVENTORY.with_name("group_vars"))
    try:
        for name, address in HOSTS.items():
            Cluster.start_machine(name, address, lab_gpus=8 * (name != "chief"))
        cluster = Cluster(directory / "hosts.ini", "chief")
        names = "common nvidia_driver slurm_controller slurm_compute slurm_login dcgm job_hooks"
        cluster.own_play(roles=list(map(role, names.split())))
        yield cluster
    finally:
        for name in HOSTS:
            machines.remove(name)


def test_the_cluster_runs_a_gpu_job_and_its_hooks_keep_one_off_a_sick_gpu(cluster, head):
    assert cluster.srun("-N2 --gres=gpu:8 nvidia-smi -L").count("GPU-") == 16
    cluster["own2"].fault("ecc", 0)
    until(lambda: cluster.node("own2").startswith("drained gpuops: "))
    cluster["own2"].fault("clear")
    cluster.await_idle("own2")


def test_repair_can_be_added_later(cluster):
    cluster.own_play(roles=[role("repair")])
    cluster["own2"].fault("ecc", 0)
    Repairs(cluster).await_repaired("own2")


def test_burn_in_names_a_bad_gpu(cluster, head):
    cluster["own2"].fault("diag", 5)
    run = cluster.own_play(hosts="slurm_compute", roles=[role("burn_in", burn_in_diag_level=1)], succeeds=False)
    assert "own2: GPU 5 failed DCGM's software test" in run.said
    cluster["own2"].fault("clear")
    head.sh("scontrol update NodeName=own2 State=RESUME")
    cluster.await_idle("own1", "own2")


def test_rolling_update_reboots_a_node_and_resumes_it(cluster):
    boot = "cat /proc/sys/kernel/random/boot_id"
    before = cluster["own1"].sh(boot)
    cluster.own_play(hosts="own1", roles=[role("rolling_update", rolling_reboot=True)])
    assert (cluster["own1"].sh(boot) != before, cluster.srun("-w own1 hostname")) == (True, "own1")


def test_backup_and_restore_bring_a_queued_job_back(cluster, head, tmp_path):
    queued = cluster.sbatch("--hold -o /dev/null", "true")
    cluster.own_play(hosts="chief", roles=[role("backup", backup_directory=str(tmp_path))])
    machines.remove("chief")
    cluster.start_machine("chief", HOSTS["chief"])
    source = str(next(tmp_path.glob("*.tar.gz")))
    names = "common slurm_controller slurm_compute job_hooks"
    cluster.own_play(strategy="free", roles=[role("restore", restore_from=source), *map(role, names.split())])
    head.sh(f"scontrol release {queued.id}")
    assert queued.wait() == "COMPLETED"


def test_remove_nodes_stops_the_nodes_slurmd(cluster):
    cluster.own_play(hosts="chief", roles=[role("remove_nodes", remove_nodes=["own2"])])
    assert not cluster["own2"].infra.service("slurmd").is_running
    assert cluster.srun("hostname") == "own1"


def test_image_installs_slurm_and_starts_nothing(cluster):
    machines.remove("own2")
    node = cluster.start_machine("own2", HOSTS["own2"], lab_bare="trixie")
    cluster.own_play(hosts="own2", roles=[role("image")])
    assert (node.exists("/usr/sbin/slurmd"), node.infra.service("slurmd").is_running) == (True, False)
