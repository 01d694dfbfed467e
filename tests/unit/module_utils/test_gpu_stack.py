import json
import struct
from pathlib import Path

import pytest

from plugins.module_utils._components import _containers
from plugins.module_utils._components._nvidia import driver, rdma
from plugins.module_utils._shared.errors import Failure
from plugins.module_utils._system import _apt, _openpgp
from support.planning import gpus, nvidia, plan


def test_daemon_json_is_merged_and_otherwise_left_as_it_is():
    merged = _containers.with_nvidia_runtime('\ufeff{"data-root": "/raid",\r\n "runtimes": {"kata": {}}}')
    assert (json.loads(merged)["data-root"], list(json.loads(merged)["runtimes"])) == ("/raid", ["kata", "nvidia"])
    own = '{"runtimes":{"nvidia":{"path":"/opt/mine"}}}'
    assert _containers.with_nvidia_runtime(own) == own
    assert "nvidia" in _containers.with_nvidia_runtime("")


@pytest.mark.parametrize("text", ["{,}", "[]", '{"runtimes": 1}'])
def test_a_broken_daemon_json_is_not_overwritten(text):
    with pytest.raises(Failure, match="was left alone"):
        _containers.with_nvidia_runtime(text)


def test_only_the_pinned_key_of_a_keyring_is_trusted(tmp_path):
    keyring, pinned = (
        "file:///usr/share/keyrings/debian-archive-keyring.gpg",
        "B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8",
    )
    assert not _openpgp.is_current(Path(keyring.removeprefix("file://")), pinned)
    (tmp_path / "key").write_bytes(_openpgp.fetch(keyring, pinned.lower()))
    assert _openpgp.is_current(tmp_path / "key", f"{'A' * 40},{pinned}")
    with pytest.raises(Failure, match=f"{pinned}.*, not A{{40}}"):
        _openpgp.fetch(keyring, "A" * 40)


def test_a_lock_that_stays_held_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(_apt, "LOCK_SECONDS", 0)
    message = "E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7 (unattended-upgr)"
    with pytest.raises(Failure, match=r"held its lock.*process 7"):
        _apt._when_unlocked("sh", "-c", f"echo '{message}' >&2; exit 100")


@pytest.mark.parametrize(
    ("name", "held"),
    [
        ("linux-image-amd64", True),
        ("linux-generic-hwe-24.04", True),
        ("linux-image-6.1.0-9-amd64", False),
        ("linux-libc-dev", False),
    ],
)
def test_which_packages_bring_new_kernels(name, held):
    assert bool(driver.kernel.PACKAGES.fullmatch(name)) == held


def test_dma_buf_needs_the_open_driver_and_a_recent_kernel():
    assert rdma.has_dma_buf("NVIDIA UNIX Open Kernel Module", "5.15.0-9")
    assert not rdma.has_dma_buf("NVIDIA UNIX Open Kernel Module", "5.4.0")
    assert not rdma.has_dma_buf("NVIDIA UNIX x86_64 Kernel Module", "6.8.0")


def test_acs_is_found_along_the_list_of_capabilities(tmp_path):
    for name, control in (("on", 0x1D), ("off", 0)):
        config = bytearray(4096)
        struct.pack_into("<HH", config, 0x100, 0x0001, 0x140 << 4 | 1)
        struct.pack_into("<4H", config, 0x140, 0x000D, 1, 0x5F, control)
        (tmp_path / name).mkdir()
        (tmp_path / name / "class").write_text("0x060400\n")
        (tmp_path / name / "config").write_bytes(config)
    assert rdma.bridges_with_acs(tmp_path) == ["on"]


def test_packages_follow_the_branch_and_the_nvswitches():
    def stack(found, **variables):
        facts = {"nvidia": found, "os": "ubuntu 24.04", "architecture": "aarch64"}
        return plan(facts=dict.fromkeys(("head", "gpu1", "gpu2"), facts), **variables).head.survey.nvidia

    kept = stack(nvidia(loaded="570.1.02", library="570.1.02"))
    assert (kept.driver.to_install, kept.dcgm_packages[1]) == (None, "datacenter-gpu-manager-4-cuda12")
    assert kept.repository["key_url"].endswith("/repos/ubuntu2404/sbsa/3bf863cc.pub")
    bare = stack(nvidia(nvswitches=0, loaded=None, library=None))
    assert bare.driver.packages == ["nvidia-open-580", "nvidia-persistenced"]
    assert stack(nvidia(), driver_version="570.195.03").driver.packages[-1] == "nvidia-fabricmanager-570"


def test_gres_uses_detection_only_where_it_is_there_and_agrees():
    able = {"nvidia": nvidia(slurm_can_detect=True)}
    whole_sockets = [{**gpu, "cores": [0, 31]} for gpu in gpus()]
    lines = plan(facts={"gpu1": {**able, "gpus": whole_sockets}, "gpu2": able}).files.gres_conf
    assert lines[0] == "NodeName=gpu1 AutoDetect=nvml"
    assert [line.split()[:2] for line in lines[1:]] == [["NodeName=gpu2", "Name=gpu"]] * 8
