from pathlib import Path

import pytest

from harness import waiting
from harness.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    waiting.patience = 5  # emulation is that much slower
    return Cluster(Path(__file__).parents[1] / "inventory", "head")


@pytest.fixture
def gpu01(cluster):
    return cluster["gpu01"]


@pytest.fixture
def door(cluster):
    return cluster["door"]
