from pathlib import Path

import pytest

from harness.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    return Cluster(Path(__file__).parents[1] / "inventory/hosts.ini", "head")
