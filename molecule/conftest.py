import pytest


@pytest.fixture(autouse=True)
def _no_job_outlives_its_test(cluster):
    yield
    cluster.end_all_jobs()


@pytest.fixture
def head(cluster):
    return cluster.head


@pytest.fixture
def more_inventory(cluster, tmp_path):
    """Adds lines to the inventory for one test."""

    def add(text):
        path = tmp_path / "more.ini"
        path.write_text(text)
        cluster.inventories[1:] = [path]

    yield add
    del cluster.inventories[1:]
