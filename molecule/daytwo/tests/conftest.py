import pytest

from harness.cluster import Cluster
from lab.layout import INVENTORY


@pytest.fixture(scope="session")
def cluster():
    cluster = Cluster(INVENTORY, "head")
    cluster.head.sh("rm -rf /home/user?/{slurm-*,go-*,.nccl-app} /home/nccl-inspector/*")
    return cluster


@pytest.fixture
def bystander(cluster):
    """A job that must run through the test, and then finish untouched."""
    job = cluster.hold("-w gpu01 --gres=gpu:1", "cuda-app 999 & echo $! >pid-$SLURM_JOB_ID")
    yield job
    assert cluster["gpu01"].run(f"kill $(cat pid-{job.id})", "user1").rc == 0
    assert (job.release(), job["Restarts"]) == ("COMPLETED", "0")
