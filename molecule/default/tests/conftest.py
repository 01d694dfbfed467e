import pytest

from harness.cluster import Cluster
from harness.hooks import Hooks
from lab.layout import INVENTORY


@pytest.fixture(scope="session")
def cluster():
    return Cluster(INVENTORY, "head")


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
