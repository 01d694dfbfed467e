"""Slurm's topology, from a fabric that the real ibsim simulates. The tests build on one another."""

import json

import pytest

from harness.booting import boot, booted_in
from harness.repairs import Repairs
from harness.waiting import until
from lab import machines
from lab.layout import node_directory

pytestmark = pytest.mark.usefixtures("in_sequence")
NODES = ("gpu01", "gpu02", "gpu03", "gpu04")
RACKS = ("5f00a810-0c1e-4b7d-9a51-3c2d1e0f9a88", "7d21b3c4-55e0-4f10-8b00-aa0c9d7e6f21")
TAGS = "--tags=topology"


def topology(head):
    return head.sh("grep -v '^#' /etc/slurm/topology.conf", check=False).splitlines()


def two_jobs_of_two_nodes(cluster):
    jobs = [cluster.hold("-N2 --gres=gpu:8") for _ in range(2)]
    return jobs, sorted(job["NodeList"] for job in jobs)


def test_jobs_stay_within_their_leaves_and_a_large_one_spans_them(cluster, head):
    assert "leaf1-rail3" in cluster["gpu01"].sh("ibnetdiscover")
    jobs, places = two_jobs_of_two_nodes(cluster)
    assert places == ["gpu[01,03]", "gpu[02,04]"]
    assert "within 1 leaf (leaf" in head.sh(f"gpuops job {jobs[0].id}", "user1")
    cluster.end_all_jobs()
    job = cluster.sbatch("-N4 --gres=gpu:8", "srun hostname")
    assert (job.wait(), sorted(job.output.split())) == ("COMPLETED", list(NODES))
    assert json.loads(head.sh(f"gpuops job {job.id} --json"))["leaves"] == ["leaf0-rail0", "leaf1-rail0"]


def test_a_second_run_changes_nothing_also_with_a_node_switched_off(cluster):
    machines.power_off("gpu03")
    try:
        run = cluster.attempt("site", "--timeout=2")
    finally:
        machines.reboot("gpu03")
    assert ("UNREACHABLE" in run.said, "failed=1" in run.said, run.changes) == (True, False, {})
    assert "Release the lock" in run.said
    cluster.await_idle("gpu03")


def test_verify_names_a_swapped_cable_and_the_node_keeps_its_place(cluster, head):
    before = topology(head)
    cluster["gpu03"].fault("ib-swap", 0)
    said = cluster.refused(playbook="verify").said
    assert (
        "3 of 4 nodes passed. - gpu03: mlx5_0:1 is cabled to leaf0-rail1, and that of its peers to leaf0-rail0" in said
    )
    assert "gpu03: mlx5_0:1 is cabled" in cluster.site(TAGS, "--limit=gpu03").said
    assert topology(head) == before
    cluster["gpu03"].fault("clear")


def test_a_node_gets_the_program_that_it_lacks_and_is_asked_again(cluster, head):
    cluster["gpu03"].sh("dpkg --purge infiniband-diags")
    run = cluster.site(TAGS, "--limit=gpu03")
    assert run.changes["gpu03"][0] == "install infiniband-diags"
    assert json.loads(head.sh("cat /var/lib/gpuops/nodes/gpu03.json"))["leaves"]["mlx5_0:1"]["name"] == "leaf0-rail0"


def test_status_names_the_leaf_behind_which_ports_are_down(cluster, head):
    for name in ("gpu02", "gpu04"):
        cluster[name].fault("ib-down", 2)
    until(lambda: "Look at the switch leaf1-rail2" in head.run("gpuops status", "user1").stdout)
    assert "Nodes that are out" not in head.run("gpuops status").stdout
    Repairs(cluster).wipe()


def test_burn_in_pairs_nodes_within_and_across_leaves(cluster, head):
    first = int(cluster.sbatch("", "true").id)
    cluster.play(
        "burn_in", burn_in_nccl_test="/usr/local/bin/all_reduce_perf", burn_in_diag_level=0, verify_user="user1"
    )
    ran = (line.split() for line in head.sh("squeue -h --states=all --name=gpuops-burn-in -o '%A %D %N'").splitlines())
    pairs = {nodes for number, count, nodes in ran if count == "2" and int(number) > first}
    assert pairs == {"gpu[01,03]", "gpu[02,04]", "gpu[01-02]", "gpu[03-04]"}


def test_a_booted_node_reports_its_own_leaves(cluster, head, more_inventory):
    """It is like gpu01, and is cabled like gpu02."""
    with booted_in(cluster, more_inventory, like="gpu01") as add_to_inventory:
        add_to_inventory()
        assert "SwitchName=gpuops-unplaced Nodes=img1" in topology(head)
        boot(cluster, profile="fabric")
        cluster.await_idle("img1")
        add_to_inventory()
        assert "SwitchName=leaf1-rail0 Nodes=gpu[02,04],img1" in topology(head)


def put_into_racks(cluster, racks):
    for name, rack in zip(NODES, racks):
        path = node_directory(name) / "node.json"
        node = json.loads(path.read_text())
        if node["clique"] != (clique := [RACKS[rack], "32766"]):
            path.write_text(json.dumps({**node, "nvswitches": [], "clique": clique}))
            cluster[name].sh("systemctl disable nvidia-fabricmanager")
            machines.reboot(name)
    cluster.await_idle(*NODES)


def test_a_job_stays_inside_one_nvlink_domain_with_a_channel_of_its_own(cluster, head):
    put_into_racks(cluster, (0, 1, 1, 0))  # across the leaves, and across the order of their names
    cluster.hold("-w gpu01")
    assert "changing SwitchType loses all" in cluster.refused(TAGS).said
    cluster.end_all_jobs()
    # The lab's kernel has no such device, so Slurm is told its number.
    cluster.site(TAGS, slurm_conf_lines=["SwitchParameters=imex_dev_major=234"])
    assert json.loads(cluster["gpu01"].sh("gpuops health --json"))["verdict"] == "pass"
    assert not cluster["gpu01"].infra.service("nvidia-imex").is_running
    jobs = [cluster.hold("-N2 --gres=gpu:8", "srun ls /dev/nvidia-caps-imex-channels") for _ in range(2)]
    assert sorted(job["NodeList"] for job in jobs) == ["gpu[01,04]", "gpu[02-03]"]
    channels = [set(job.output.split()) - {"holding"} for job in jobs]
    assert (list(map(len, channels)), channels[0] != channels[1]) == ([1, 1], True)
    assert cluster["gpu04"].sh("cat /run/standins/imex-peers") == "10.77.0.101 10.77.0.104"
    assert "within 1 block" in head.sh(f"gpuops job {jobs[0].id}")
    cluster.end_all_jobs()
    # With one node free in each block, a job waits instead of spanning them.
    busy = [cluster.hold(f"-w {name} --gres=gpu:8") for name in ("gpu01", "gpu02")]
    job = cluster.sbatch("-N2 --gres=gpu:8", "true")
    until(lambda: job["Reason"] == "Resources")
    busy[1].release()
    assert (job.wait(), job["NodeList"]) == ("COMPLETED", "gpu[02-03]")


def test_a_short_block_stops_nothing(cluster, head):
    put_into_racks(cluster, (0, 1, 0, 0))
    assert "another NVLink domain" in cluster["gpu03"].sh("gpuops health", check=False)
    cluster.site(TAGS)
    assert topology(head)[1:] == ["BlockName=nvlink-gpu02 Nodes=gpu02,gpuops-filler[1-2]", "BlockSizes=3"]
    assert cluster.srun("-w gpu02 hostname") == "gpu02"
    assert len(cluster.srun("-N4 --gres=gpu:1 hostname").split()) == 4
    assert cluster["gpu04"].sh("cat /run/standins/imex-peers") == "10.77.0.101 10.77.0.103 10.77.0.104"
    assert head.sh("gpuops status", check=False).splitlines()[1].startswith("32 GPUs")
    assert "filler" not in head.sh("sinfo --all --Node; gpuops status", check=False)


def test_a_sites_own_topology_stays(cluster, head):
    head.write("/etc/slurm/topology.conf", "SwitchName=mine Nodes=gpu[01-04]\n")
    cluster.site(TAGS, "--limit=head", slurm_conf_lines=["TopologyPlugin=topology/tree"])
    assert (topology(head), cluster.setting("TopologyPlugin")) == (
        ["SwitchName=mine Nodes=gpu[01-04]"],
        "topology/tree",
    )
