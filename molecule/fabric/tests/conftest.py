import pytest

from harness.cluster import Cluster
from lab.layout import INVENTORY


@pytest.fixture(scope="session")
def cluster():
    cluster = Cluster(INVENTORY, "head")
    cluster.head.sh("rm -rf /home/user?/{slurm-*,go-*}")
    return cluster
