import pytest
import yaml

from harness.cluster import Cluster
from lab.layout import CHECKOUT, INVENTORY
from support.manual import blocks


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """It has the variables of docs/sharing.md, as they stand there."""
    cluster = Cluster(INVENTORY, "head")
    cluster.head.sh("rm -rf /home/user?/{slurm-*,go-*} /home/{ada,bob,eve}")
    (page,) = blocks("yaml", [CHECKOUT / "docs/sharing.md"])
    quicker = {"gpuops_idle_seconds": 15}
    path = tmp_path_factory.mktemp("sharing") / "teams.yml"
    path.write_text(yaml.safe_dump({"all": {"vars": {**yaml.safe_load(page), **quicker}}}))
    cluster.inventories.append(path)
    cluster.site()
    return cluster
