import pytest
import yaml

from harness.cluster import Cluster
from lab.layout import INVENTORY


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    cluster = Cluster(INVENTORY, "head")
    cluster.head.sh("rm -rf /home/user?/{slurm-*,go-*}")
    path = tmp_path_factory.mktemp("failover") / "accounting.yml"
    path.write_text(yaml.safe_dump({"all": {"vars": {"gpuops_accounting_state": "present"}}}))
    cluster.inventories.append(path)
    cluster.site("--tags=accounting,job_reports")
    return cluster
