"""A node that boots the image, and that Ansible never contacts."""

import json

import pytest

from harness.booting import boot, booted_in
from harness.hooks import Hooks
from harness.images import make_image
from harness.waiting import until


def test_a_node_joins_with_the_key_and_an_address_and_its_hooks_work(cluster, head, more_inventory, prometheus):
    # gpu02's minors are in another order than this node's, so Slurm's GPU 0 is its GPU 2.
    with booted_in(cluster, more_inventory, like="gpu02") as inventory_line:
        node = boot(cluster, key=False)
        until(lambda: "munge.key is missing" in node.sh("journalctl -u gpuops-join"))
        node.sh(f"echo {head.sh('base64 -w0 /etc/munge/munge.key')} | base64 -d >/etc/munge/munge.key")
        assert set(inventory_line().changes) == {"head"}
        node.sh("systemctl restart gpuops-join")
        cluster.await_idle("img1")
        Hooks(cluster, ["img1"]).pause()

        job = cluster.hold("-w img1 --gres=gpu:1 --comment=mps --nccl-inspector", "cuda-app; nccl-app")
        (gpu,) = json.loads(node.sh(f"cat /var/lib/gpuops/jobs/{job.id}.0.json"))["gpus"]
        assert (gpu["index"], gpu["uuid"] in job.output) == (2, True)
        assert "site cannot do on img1" in cluster.refused("--limit=head", "--tags=slurm", hooks_requeue_delay=11).said
        assert job.release() == "COMPLETED"
        assert json.loads(head.sh(f"gpuops job {job.id} --json", "user1"))["gpus"][0]["uuid"] == gpu["uuid"]
        assert cluster.srun(f"-w img1 --container-image={make_image(node)} sh -c 'echo $FROM_IMAGE'") == "yes"
        assert cluster.srun("-w img1 getent hosts img1 gpu01").split() == [node.address, "img1", "10.77.0.101", "gpu01"]
        prometheus.shows('gpuops_recorded_gpus{node="img1"} == 8')

        node.fault("xid79", 5)
        job = cluster.sbatch("-w img1 --no-requeue", "echo ran")
        assert (job.wait(), job.output) == ("CANCELLED", "")
        assert "gpuops: GPU 5" in cluster.node("img1")
        assert "Accepted publickey for admin" not in node.sh("journalctl -u ssh")


@pytest.mark.long
def test_a_node_that_forgets_all_at_a_reboot_is_repaired_and_not_rebooted_twice(cluster, more_inventory, repairs):
    forget = "[Service]\nExecStartPre=rm -f /var/lib/gpuops/incidents.json /var/lib/gpuops/drains.json\n"
    with booted_in(cluster, more_inventory, like="gpu01") as inventory_line:
        inventory_line()
        node = boot(cluster)
        node.write("/etc/systemd/system/gpuops-join.service.d/no-disk.conf", forget)
        cluster.await_idle("img1")
        node.fault("xid79", 5)
        repairs.await_repaired("img1")
        node.fault("nvlink", 1)
        repairs.await_next("img1", "A person must act")
        assert [name for name, _ in repairs.steps("img1")] == ["reset", "proof", "reboot", "proof", "bundle", "stop"]
