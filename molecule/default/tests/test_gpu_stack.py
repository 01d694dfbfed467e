"""The driver, its repository, and what depends on them."""

import json

import pytest

from harness.waiting import until
from lab import machines
from standins.description import DRIVER_VERSION

DRIVER = ("--tags=nvidia_repository,nvidia_driver", "--limit=gpu03")


def loaded(machine):
    return machine.sh("nvidia-smi --query-gpu=driver_version --format=csv,noheader -i 0")


def test_a_providers_driver_is_kept_and_held(gpu01):
    assert loaded(gpu01) == DRIVER_VERSION
    assert {"libnvidia-ml1", "nvidia-fabricmanager", "linux-image-standin", "slurmd"} <= set(
        gpu01.sh("apt-mark showhold").split()
    )
    assert gpu01.sh("pgrep -fc '[n]v-hostengine'") == "1"


def test_debian_13_gets_dcgm_from_debian_12s_repository_without_listing_it(gpu01):
    versions = "dpkg-query -Wf '${Version} ' datacenter-gpu-manager-4-core nvidia-container-toolkit"
    assert gpu01.sh(versions).split() == ["1:4.5.3-1", "1.19.1-1"]
    assert gpu01.sh("grep -r debian12 /etc/apt", check=False) == ""


@pytest.mark.long
def test_registry_credentials_are_stored_and_never_shown(cluster, gpu01, tmp_path):
    registries = [{"registry": "nvcr.io", "username": "$oauthtoken", "password": "hunter2"}]
    inventory = tmp_path / "secret.yml"
    inventory.write_text(f"all: {{vars: {{gpuops_registries: {registries}}}}}")
    run = cluster.site(f"--inventory={inventory}", "--tags=container_engine", "--limit=gpu01", "--diff", "-vvv")
    assert "hunter2" not in run.said
    assert gpu01.sh("podman login --authfile /etc/gpuops/registries/config.json --get-login nvcr.io") == "$oauthtoken"
    assert gpu01.run("cat /etc/gpuops/registries/config.json", "user1").rc != 0
    cluster.site("--tags=container_engine", "--limit=gpu01")


@pytest.fixture
def gpu03(cluster, more_inventory):
    more_inventory("[slurm_compute]\ngpu03 ansible_host=10.77.0.103\n")
    yield cluster.start_machine("gpu03", "10.77.0.103", lab_gpus=8, lab_driver="nouveau", lab_gpu_model="NVIDIA B200")
    cluster.end_all_jobs()
    machines.remove("gpu03")
    del cluster.inventories[1:]
    cluster.head.sh("rm /var/lib/gpuops/nodes/gpu03.json")
    cluster.site("--limit=head", "--tags=common,slurm,prometheus")


@pytest.mark.long
def test_a_b200_with_no_driver_gets_to_a_job_and_later_to_another_driver(cluster, head, gpu03):
    key = "http://127.0.0.1:8077/cuda/{distribution}/{architecture}/8793F200.pub"
    for cause, variables in (
        ("cannot download http://127.0.0.1:9/key.pub", {"nvidia_repository_key_url": "http://127.0.0.1:9/key.pub"}),
        (f"not {'A' * 40}", {"nvidia_repository_fingerprint": "A" * 40}),
        (
            "cannot be used, and was not added",
            {"nvidia_repository_url": "http://127.0.0.1:8077/absent", "nvidia_repository_key_url": key},
        ),
    ):
        assert cause in cluster.refused(*DRIVER, **variables).said
        assert gpu03.sh("find /etc/apt -name 'gpuops-nvidia*'") == ""

    run = cluster.refused("--limit=gpu02,gpu03", "--tags=nvidia_repository,nvidia_driver,slurm")
    assert "A reboot is due: the NVIDIA libraries are 595.91.07, but its module cannot be loaded yet" in run.said
    assert "gpu03" not in head.sh("sinfo")
    assert "ok: [gpu02]" in run.said.partition("Run slurmd on the compute node")[2]

    gpu03.hang_up()
    cluster.site("--limit=gpu03", driver_reboot=True)
    job = cluster.hold("-w gpu03 --gres=gpu:8", "cuda-app")
    assert job.output.count("GPU-") == 8
    assert loaded(gpu03) == "595.91.07"
    assert gpu03.infra.service("nvidia-fabricmanager").is_running
    assert gpu03.exists("/usr/bin/gcc-13"), "the module was not built with the kernel's compiler"
    assert cluster.site(*DRIVER).changes == {}

    assert "999.1.01" in cluster.refused(*DRIVER, driver_version="999.1.01").said
    assert not cluster.node("gpu03").startswith("drain")
    said = cluster.refused(*DRIVER, driver_version="590.48.01", driver_reboot=True).said
    assert f"the driver was not changed, because job {job.id} is running" in said
    assert cluster.node("gpu03") == "draining gpuops: maintenance: NVIDIA driver"
    assert job.release() == "COMPLETED"

    assert (
        "libraries are 590.48.01, but the loaded driver is 595"
        in cluster.refused(*DRIVER, driver_version="590.48.01").said
    )
    machines.reboot("gpu03")
    until(lambda: gpu03.infra.service("slurmd").is_running)
    assert cluster.node("gpu03").startswith("drained")
    cluster.site(*DRIVER, driver_version="590.48.01")
    assert cluster.srun("-w gpu03 --gres=gpu:1 nvidia-smi --query-gpu=driver_version") == "590.48.01"


def test_a_bundle_has_what_support_asks_for_and_no_secret(gpu01, hooks):
    gpu01.fault("xid79", 3)
    hooks.periodic(gpu01)
    gpu01.sh("rm -rf b b.tar.gz; HF_TOKEN=sesame gpuops health bundle -o b.tar.gz; tar xf b.tar.gz")
    node = json.loads(gpu01.sh("cat b/node.json"))
    assert node["gpus"]["0000:18:00.0"]["serial"].isdecimal()
    assert node["gpus"]["0000:9b:00.0"]["uuid"].startswith("GPU-")
    assert [xid["xid"] for xid in node["xids"]] == [79]
    assert "Xid 79" in node["drains"][-1]["reason"]
    assert node["ports"]["mlx5_0:1"]["link_downed"].isdecimal()
    assert gpu01.sh("grep -rl sesame b", check=False) == ""
    assert gpu01.run("gpuops health bundle -o b.tar.gz").rc == 2
