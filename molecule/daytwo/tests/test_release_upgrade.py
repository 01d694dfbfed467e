"""From the first release to this checkout, under a running job. It takes the repository's history."""

import json
import shlex
import subprocess

import pytest
import yaml

from harness.cluster import Cluster
from harness.jobs import Job
from harness.metrics import Prometheus
from lab import images, keys, machines
from lab.layout import BUILT, CHECKOUT, INVENTORY

RELEASE = "39cd35a"
HOSTS = {"first": "10.77.0.50", "veteran": "10.77.0.51"}
STORED = "cd /; sha256sum etc/munge/munge.key etc/gpuops/grafana/admin-password var/lib/gpuops/jobs/1.0.json"
BENCHMARK = {
    "slurm": {"job_time": "00:10:00", "set_segment": False},  # submit would find out that Slurm 22.05 lacks it
    "benchmark": {"mode": "e2e", "multi_round": 2, "concurrency_list": 2, "input_length": 64, "output_length": 8},
    "hardware": {"gpus_per_node": 2, "num_ctx_servers": 1, "num_gen_servers": 1, "compact_packing": True},
    "environment": {"model_path": "/home/user1", "work_dir": "upgrade"},
    "worker_config": {"ctx": {"cuda_graph_config": None}, "gen": {"max_batch_size": 4}},
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Debian 12, where that release can install all but pyxis."""
    variables = yaml.safe_load(INVENTORY.with_name("group_vars").joinpath("all.yml").read_text())
    for name in ("time_servers", "enroot_packages", "pyxis_packages", "repair"):
        del variables[f"gpuops_{name}"]
    variables["gpuops_nvidia_repository_fingerprint"] = keys.fingerprint(keys.OLD_NVIDIA)
    variables["gpuops_dcgm_exporter_image"] = "127.0.0.1:8077/nvidia/k8s/dcgm-exporter:{version}-ubuntu22.04"
    head, node = ({name: {"ansible_host": address}} for name, address in HOSTS.items())
    inventory = tmp_path_factory.mktemp("release") / "hosts.yml"
    groups = {"all": {"vars": variables}, "slurm_head": {"hosts": head}, "slurm_compute": {"hosts": node}}
    inventory.write_text(yaml.safe_dump(groups))
    images.build_bare("bookworm")
    try:
        for name, address in HOSTS.items():
            Cluster.start_machine(name, address, lab_bare="bookworm", lab_gpus=8 * (name != "first"))
        yield (cluster := Cluster(inventory, "first"))
        cluster.head.sh("rm -rf /home/user1/{slurm-*,upgrade}")
    finally:
        for name in HOSTS:
            machines.remove(name)


@pytest.fixture
def released(tmp_path):
    target = tmp_path / "ansible_collections/gpuops/slurm"
    target.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-c", "safe.directory=*", "archive", RELEASE], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=target, check=True)
    return tmp_path


def test_a_job_survives_and_all_that_the_release_stored_opens(cluster, head, released, tmp_path, monkeypatch):
    node = cluster["veteran"]
    head.sh("rm -rf /home/user1/{slurm-*,go-*,.nccl-app,upgrade} /home/nccl-inspector/*")
    with monkeypatch.context() as then:
        then.setenv("ANSIBLE_COLLECTIONS_PATH", str(released))
        cluster.site()
        assert "all includes" not in node.sh("gpuops health reset --help"), "this is not the release"
        done = cluster.sbatch("--gres=gpu:2", "cuda-app 1")
        assert done.wait() == "COMPLETED"
        node.fault("ecc", 7)
        node.sh("SLURMD_NODENAME=veteran /opt/gpuops/current/bin/hook")
        node.fault("clear")
        cluster.await_idle("veteran")
        running = cluster.hold("--gres=gpu:1 --comment=mps")
        queued = cluster.sbatch("--hold", "echo ran")
        head.write("upgrade/config.yaml", yaml.safe_dump(BENCHMARK), user="user1")
        # What submit would write. It refuses a cluster without pyxis.
        plan = json.loads(head.sh("gpuops bench plan --json --log-dir upgrade/run upgrade/config.yaml", "user1"))
        task = next(released.glob("*/*/*/src/gpuops/bench/task.py")).read_text()
        for name, text in {"plan.json": json.dumps(plan), "task.py": task, **plan["files"]}.items():
            head.write(f"upgrade/run/{name}", text, user="user1")
        cluster.play("backup", backup_directory=str(tmp_path / "backups"))
    report = json.loads(head.sh(f"gpuops job {done.id} --json"))
    stored, drains = [machine.sh(STORED, check=False) for machine in (head, node)], drains_of(node)
    record = json.loads(head.sh("cat /var/lib/gpuops/nodes/veteran.json"))

    today = {
        "repair": "off",
        "time_servers": ["127.0.0.2"],
        "enroot_packages": [{"file": str(BUILT / "repository/files/enroot_4.1.2-1.deb")}],
        "pyxis_packages": [{"file": str(BUILT / "repository/files/nvslurm-plugin-pyxis_0.24.0-22.05.deb")}],
    }
    cluster.site(**today)
    assert [machine.sh(STORED, check=False) for machine in (head, node)] == stored
    assert json.loads(head.sh("cat /var/lib/gpuops/nodes/veteran.json")).items() >= record.items()
    assert (len(drains), drains_of(node)) == (2, drains)
    now = json.loads(head.sh(f"gpuops job {done.id} --json"))
    assert [(gpu["uuid"], gpu["energy_j"]) for gpu in now["gpus"]] == [
        (gpu["uuid"], gpu["energy_j"]) for gpu in report["gpus"]
    ]
    Prometheus(head).shows("count(gpuops:exporter:up == 1) == 3")

    (backup,) = (tmp_path / "backups").glob("*.tar.gz")
    cluster.play("restore", restore_from=str(backup), restore_overwrite=True, **today)
    assert (running.release(), running["Restarts"]) == ("COMPLETED", "0")
    assert node.sh("pgrep -f '[m]ps-control'", check=False) == ""
    head.sh(f"scontrol release {queued.id}")
    assert (queued.wait(), queued.output) == ("COMPLETED", "ran")
    assert Job(head, head.sh(shlex.join(plan["sbatch"]), "user1"), "user1").wait() == "COMPLETED"
    assert len(json.loads(head.sh("gpuops bench report --json upgrade/run", "user1"))["runs"]) == 1


def drains_of(node):
    node.sh("rm -f b.tar.gz; gpuops health bundle -o b.tar.gz; tar xf b.tar.gz")
    return json.loads(node.sh("cat b/node.json"))["drains"]
