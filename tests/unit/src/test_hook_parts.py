import os
import time

import pytest

from gpuops import child, files, pci, processes, slurm
from gpuops.health import check, host, nvml
from gpuops.hooks import dcgm
from gpuops.hooks.job import Job
from gpuops.settings import Settings
from support.planning import plan
from support.tool_outputs import groups


def job(node="n2", **values):
    return Job({"SLURM_JOB_ID": "7", "SLURMD_NODENAME": node, **{f"SLURM_JOB_{k}": v for k, v in values.items()}})


@pytest.mark.parametrize(
    ("values", "whole"),
    [
        ({"CPUS_PER_NODE": "64(x2)"}, True),
        ({"CPUS_PER_NODE": "64,8", "OVERSUBSCRIBE": "OK"}, False),
        ({"CPUS_PER_NODE": "64,8", "OVERSUBSCRIBE": "NO"}, True),
        ({"CPUS_PER_NODE": "8(x64)", "OVERSUBSCRIBE": "NO"}, False),
        ({"CPUS_PER_NODE": "64,8", "OVERSUBSCRIBE": "NO", "EXCLUSIVE": "NO"}, False),
        ({"CPUS_PER_NODE": "64", "OVERSUBSCRIBE": "YES"}, False),
        ({}, False),
    ],
)
def test_a_whole_node_needs_proof(values, whole):
    assert job(**values).has_all_cpus(64) == whole


def test_the_first_node():
    assert job("r1n08", NODELIST="r[1-2]n[08,10],x").on_first_node
    assert not job("r1n10", NODELIST="r[1-2]n[08,10],x").on_first_node


@pytest.mark.parametrize(("status", "failed"), [("0", False), ("256", True), ("11", True), ("15", False)])
def test_a_cancelled_job_has_not_failed(status, failed):
    assert job(EXIT_CODE=status).failed == failed


@pytest.mark.parametrize(
    ("cgroups", "job_id"),
    [
        ("0::/system.slice/slurmstepd.scope/job_12/step_0/user/task_0", 12),
        ("5:cpu:/\n4:freezer:/slurm_n1/uid_2001/job_12/step_batch", 12),
        ("0::/user.slice/user-5.slice/user@5.service/slurmstepd.scope/job_12", None),
        ("0::/system.slice/job_12", None),
    ],
)
def test_a_process_belongs_to_a_job_by_its_cgroup(cgroups, job_id):
    assert processes.job_in(cgroups) == job_id


@pytest.mark.parametrize(
    ("gres", "count"), [("gpu:8", 8), ("gpu:h100:6(S:0-1),gpu:t4:2,shard:9", 8), ("gpu:1g.10gb:7", 0)]
)
def test_slurms_gpu_count(gres, count):
    node = slurm.parse_node(
        f"NodeName=n\n   Gres={gres}\n   State=IDLE+DRAIN x=1\n   Reason=a [b] [root@2026-01-01T00:00]\n"
    )
    assert (node.gpus, node.reason, node.states) == (count, "a [b]", {"IDLE", "DRAIN"})


def test_groups_are_found_by_their_whole_name():
    assert dcgm.groups_named(groups("DCGM_ALL_SUPPORTED_GPUS", "9524", "95"), "95") == ["2"]


def test_a_child_that_hangs_gives_what_it_had():
    def produce():
        yield "first"
        time.sleep(100)

    outcome = child.collect(produce, 1)
    assert (outcome.items, outcome.late) == (["first"], True)
    assert child.collect(lambda: os._exit(1), 30).error == "it crashed"


def test_pruning_keeps_the_newest_that_fit(tmp_path):
    for name, days, size in (("new", 0, 600_000), ("over", 1, 600_000)):
        (tmp_path / name).write_bytes(b"x" * size)
        os.utime(tmp_path / name, (0, time.time() - days * files.DAY))
    files.prune(tmp_path, days=30, megabytes=1)
    assert os.listdir(tmp_path) == ["new"]
    os.utime(tmp_path / "new", (0, time.time() - 31 * files.DAY))
    files.prune(tmp_path, days=30, megabytes=1)
    assert os.listdir(tmp_path) == []


def test_the_programs_defaults_are_the_roles():
    written = plan().nodes["gpu1"].hooks
    for name in written.keys() - {"node_name", "gpus", "memory_mb", "cpus"}:
        default = getattr(Settings, name)
        assert written[name] == (list(default) if isinstance(default, tuple) else default), name


def test_a_port_that_is_down_during_a_run_stays_recorded():
    ports = [{"name": "mlx5_0:1", "rate": 400}, {"name": "mlx5_1:1", "rate": 400}]
    first = plan(facts={"gpu1": {"ports": ports}})
    later = plan(stored=first.records, facts={"gpu1": {"ports": [{"name": "mlx5_0:1", "rate": 100}]}})
    assert later.nodes["gpu1"].hooks["ports"] == ports


@pytest.mark.parametrize(
    ("switches", "running", "fails"),
    [(["0000:01:00.0"], False, True), (["0000:01:00.0"], True, False), ([], False, False)],
)
def test_an_a100_behind_nvswitches_needs_fabric_manager(node_paths, monkeypatch, switches, running, fails):
    monkeypatch.setattr(pci, "read", lambda: pci.Bus({"0000:1a:00.0": True}, switches))
    monkeypatch.setattr(host, "fabric_manager_runs", lambda: running)
    node = check.Check(Settings())
    node.answers = nvml.Answers({"0000:1a:00.0": {"fabric": None, "nvlinks_up": None}}, {})
    assert any("Fabric Manager is not running" in finding.message for finding in node._nvlinks()) == fails


def test_a_booted_node_misses_its_gpu_also_while_slurm_does_not_answer(node_paths, monkeypatch):
    monkeypatch.setattr(pci, "read", lambda: pci.Bus({"0000:1a:00.0": True}, []))
    monkeypatch.setenv("PATH", "")
    node = check.Check(Settings(node_name="img1", promised_gpus=2))
    node.answers = nvml.Answers({"0000:1a:00.0": {"uuid": "GPU-0"}}, {})
    assert [(its.severity, its.message) for its in node.count()] == [
        ("fail", "the node has 1 GPU, and Slurm expects 2")
    ]


def test_a_node_without_a_record_says_that_slurm_did_not_give_its_count(node_paths, monkeypatch, tmp_path):
    monkeypatch.setattr(pci, "read", lambda: pci.Bus({"0000:1a:00.0": True}, []))
    (tmp_path / "scontrol").write_text("#!/bin/sh\necho 'Unable to contact slurm controller' >&2; exit 1\n")
    (tmp_path / "scontrol").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    node = check.Check(Settings())
    node.answers = nvml.Answers({"0000:1a:00.0": {"uuid": "GPU-0"}}, {})
    (finding,) = node.count()
    assert (finding.severity, "Unable to contact slurm controller" in finding.message) == ("warn", True)
