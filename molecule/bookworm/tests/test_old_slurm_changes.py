"""Slurm 22.05 dies of a bad configuration, and takes new nodes only by a restart."""


def test_a_bad_configuration_leaves_the_controller_alive(cluster, head):
    before = head.pids()
    run = cluster.refused("--tags=slurm", slurm_conf_lines=["PartitionName=odd Nodes=nowhere"])
    assert "nowhere" in run.said
    assert head.pids() == before
    assert cluster.srun("-w a100 hostname") == "ip-21"


def test_a_node_is_added_under_a_running_job(cluster, door, more_inventory):
    job = cluster.hold("-w a100 --gres=gpu:1")
    more_inventory("[slurm_compute]\ndoor gpuops_node_name=cpu1\n")
    run = cluster.site("--limit=door")
    assert "restart slurmctld.service" in run.changes["control.example.org"]
    assert sorted(cluster.srun("-N3 hostname").split()) == ["ip-20", "ip-21", "ip-22"]
    assert job.release() == "COMPLETED"
    del cluster.inventories[1:]
    cluster.site("--limit=door")


def test_host_defaults_can_be_taken_out(cluster, a100):
    cluster.site("--tags=common", common_state="absent")
    assert a100.sh("cat /etc/hosts").split() == ["127.0.0.1", "localhost", "127.0.1.1", "ip-21", "::1", "localhost"]
    assert cluster.srun("-w a100 hostname") == "ip-21"
    cluster.site("--tags=common")
