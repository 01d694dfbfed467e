import pytest

from harness.cluster import Cluster
from harness.hooks import Hooks
from harness.metrics import Prometheus
from harness.repairs import Repairs
from lab.layout import INVENTORY


@pytest.fixture(scope="session")
def cluster():
    cluster = Cluster(INVENTORY, "head")
    # /home outlives the machines, and with them job ids start again.
    cluster.head.sh("rm -rf /home/user?/{slurm-*,go-*,stop-*,dcgm-*,.nccl-app} /home/nccl-inspector/*")
    return cluster


@pytest.fixture
def gpu01(cluster):
    return cluster["gpu01"]


@pytest.fixture
def gpu02(cluster):
    """The node whose device minors are not in PCI order."""
    return cluster["gpu02"]


@pytest.fixture
def hooks(cluster):
    """Holds the periodic check back, and repairs both nodes afterwards."""
    hooks = Hooks(cluster, ["gpu01", "gpu02"])
    hooks.pause()
    yield hooks
    hooks.restore()


@pytest.fixture
def prometheus(head):
    return Prometheus(head)


@pytest.fixture
def repairs(cluster):
    repairs = Repairs(cluster)
    repairs.wipe()
    yield repairs
    repairs.wipe()
