"""The ways to install: the first test makes the cluster that the others use."""

import json
import re
import shutil
import sys

import pytest

from harness.booting import boot, booted_in
from harness.metrics import Prometheus
from harness.waiting import until
from lab import images, machines, mitogen
from lab.layout import CHECKOUT, SSH_KEY, bare_image, container
from lab.podman import checked, podman
from support.manual import blocks

pytestmark = pytest.mark.usefixtures("in_sequence")
OFFLINE = CHECKOUT / "docs/offline.md"
RUN = (
    "cd /srv; export LC_ALL=C.UTF-8 LAB_BUILT=/opt/standins-built ANSIBLE_PIPELINING=true "
    "ANSIBLE_HOST_KEY_CHECKING=false; ansible-playbook -i inventory/hosts.ini --private-key=key "
    "-e gpuops_wheel_directory=/srv/mirror/wheels"
)


def slowly(machine, script):
    return podman("exec", container(machine.name), "bash", "-ec", script)


def test_a_cluster_that_can_reach_only_a_mirror_converges_from_the_tarball(cluster, tmp_path):
    mirror, nodes = cluster["mirror"], [cluster.head, cluster["gpu01"]]
    assert cluster.play("mirror", mirror_directory=str(tmp_path / "mirror")).changes
    assert cluster.play("mirror", mirror_directory=str(tmp_path / "mirror")).changes == {}
    checked("ansible-galaxy", "collection", "build", f"--output-path={tmp_path}", str(CHECKOUT))
    shutil.copytree(cluster.inventories[0].parent, tmp_path / "inventory")
    shutil.copy(SSH_KEY, tmp_path / "key")
    podman("cp", f"{tmp_path}/.", f"{container('mirror')}:/srv")
    (fill,) = (block for block in blocks("sh", [OFFLINE]) if "apt-ftparchive" in block)
    slowly(mirror, f"chown -R root: /srv; cd /srv; export DEBIAN_FRONTEND=noninteractive\n{fill}")
    slowly(mirror, "apt-get install -y --no-install-recommends ansible-core")
    mirror.sh("systemd-run python3 -m http.server --directory=/srv/mirror 80")

    for machine in (mirror, *nodes):
        machine.sh("ip route delete default")
        assert machine.sh("ip route").count("\n") == 0, "it has a route beyond the lab's own network"
    for node in nodes:
        node.write("/etc/apt/sources.list", f"deb [trusted=yes] http://{mirror.address}/debs ./\n")
        node.sh("rm -rf /var/lib/apt/lists/*")
    slowly(mirror, "LC_ALL=C.UTF-8 ansible-galaxy collection install --offline /srv/*.tar.gz")
    slowly(mirror, f"{RUN} gpuops.slurm.site; {RUN} gpuops.slurm.verify")
    assert cluster.srun("--gres=gpu:8 hostname") == "gpu01"
    Prometheus(cluster.head).shows("count(gpuops:gpu:info) == 8")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """With what is not yet committed, too."""
    path = tmp_path_factory.mktemp("git")
    git = ("git", f"--git-dir={path}/.git", f"--work-tree={CHECKOUT}")
    checked("git", "init", str(path))
    checked(*git, "add", "--all")
    checked(*git, "-c", "user.name=lab", "-c", "user.email=lab@localhost", "commit", "--message=All")
    return f"git+file://{path}"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    checked(sys.executable, "-m", "venv", str(path := tmp_path_factory.mktemp("venv")))
    return path / "bin"


def damage(cluster):
    cluster.head.sh("echo KillWait=1 >>/etc/slurm/slurm.conf")
    cluster["gpu01"].sh("systemctl stop slurmd; dpkg --remove --force-depends logrotate; rm -r /opt/gpuops")
    return {"write /etc/slurm/slurm.conf", "start slurmd.service", "install logrotate"}


def test_the_collection_from_git_repairs_it_with_nothing_but_ansible(cluster, repository, venv, tmp_path, monkeypatch):
    checked(f"{venv}/pip", "install", "ansible-core")
    monkeypatch.setenv("PATH", f"{venv}:/usr/bin:/bin")
    monkeypatch.setenv("ANSIBLE_COLLECTIONS_PATH", str(tmp_path))
    monkeypatch.delenv("PYTHONPATH")
    checked("ansible-galaxy", "collection", "install", repository)
    assert not (tmp_path / "ansible_collections/gpuops/slurm/molecule").exists()
    repairs = damage(cluster)
    run = cluster.site("-vv")
    assert f"task path: {tmp_path}/ansible_collections" in run.said
    assert repairs <= {*run.changes["head"], *run.changes["gpu01"]}
    cluster.play("verify")


def test_pip_installs_the_command_from_git(repository, venv):
    checked(f"{venv}/pip", "install", repository)
    dumps = str(CHECKOUT / "tests/unit/src/inspector/late-rank")
    assert len(json.loads(checked(f"{venv}/gpuops", "nccl", "report", dumps, "--json"))["stragglers"]) == 1


def test_mitogen_repairs_it_too(cluster, monkeypatch):
    for name, value in mitogen.environment().items():
        monkeypatch.setenv(name, value)
    repairs = damage(cluster)
    cluster.head.sh("rm -r /run/gpuops-modules")
    run = cluster.site()
    assert not cluster.head.exists("/run/gpuops-modules"), "the modules came in the usual way"
    assert repairs <= {*run.changes["head"], *run.changes["gpu01"]}
    assert cluster.site().changes == {}
    cluster.play("verify")


def test_an_image_with_a_driver_boots_with_the_gpu_stack(cluster, more_inventory):
    builder = machines.Machine("builder", "10.77.0.9", bare_image("trixie"), hostname="builder", gpus=1)
    with images.built(builder, "localhost/gpuops-lab-gpu", groups=["slurm_compute"]) as run_image_playbook:
        assert " changed=0 " in run_image_playbook()
    with booted_in(cluster, more_inventory, like="gpu01") as inventory_line:
        inventory_line()
        node = boot(cluster, "localhost/gpuops-lab-gpu")
        cluster.await_idle("img1")
        cluster.site("--tags=common")
        cluster.play("verify")
        Prometheus(cluster.head).shows('count(gpuops:gpu:info{node="img1"}) == 8')
        job = cluster.sbatch("-w img1 --gres=gpu:1 --comment=dcgmstats", "cuda-app")
        assert job.wait() == "COMPLETED"
        assert node.exists(f"/home/user1/dcgm-gpu-stats-img1-{job.id}.out")

        node.fault("missing", 7)
        machines.reboot("img1")
        until(lambda: "joined the cluster" in node.sh("journalctl -b -u gpuops-join"))
        without_slurm = node.run("SLURM_CONF=/dev/null gpuops health")
        assert "the node has 7 GPUs, and Slurm expects 8" in without_slurm.stdout
        until(lambda: re.search("fatal: .*/dev/nvidia7", node.sh("journalctl -b -u slurmd")))
        node.fault("clear")
        machines.reboot("img1")
        cluster.await_idle("img1")
        assert cluster.srun("-w img1 --gres=gpu:8 hostname") == "img1"
