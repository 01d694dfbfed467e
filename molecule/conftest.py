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


@pytest.fixture(scope="module")
def failures_before_module(request):
    return request.session.testsfailed


@pytest.fixture
def in_sequence(request, failures_before_module):
    """For tests that build on one another. After a failure the rest would only run into their time limits."""
    if request.session.testsfailed > failures_before_module:
        pytest.fail("an earlier test of this file failed")
