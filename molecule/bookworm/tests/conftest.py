from pathlib import Path

import pytest

from harness.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    return Cluster(Path(__file__).parents[1] / "inventory/hosts.yml", "control.example.org")


@pytest.fixture
def a100(cluster):
    return cluster["a100.example.org"]


@pytest.fixture
def door(cluster):
    return cluster["door"]
