import pytest

from harness.cluster import Cluster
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
