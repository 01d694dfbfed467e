"""Nodes that boot an image, and what every host carries in a large cluster."""

from dataclasses import replace

import pytest

from gpuops.boot import gres, join
from gpuops.errors import Failure as NodeFailure
from plugins.module_utils._shared.errors import Failure
from plugins.module_utils._system._image_host import ADDRESS, ImageHost
from plugins.plugin_utils._steps._store import Store
from support.planning import GROUPS, gpus, plan

WITH_BOOTED = {**GROUPS, "slurm_booted": ["b1.example.org", "b2"]}
ADDRESSES = {
    "b1.example.org": {"ansible_host": "10.9.0.1", "gpuops_like": "gpu1"},
    "b2": {"gpuops_address": "10.9.0.2", "gpuops_like": "gpu2"},
}


def test_a_booted_node_is_defined_like_its_model():
    result = plan(WITH_BOOTED, host_variables=ADDRESSES, facts={"gpu2": {"gpus": gpus(2, "NVIDIA L4")}})
    b1, b2, gpu1, gpu2 = (line.split(" ", 2) for line in result.files.nodes)
    assert (b1, b2) == (["NodeName=b1", "NodeAddr=10.9.0.1", gpu1[2]], ["NodeName=b2", "NodeAddr=10.9.0.2", gpu2[2]])
    assert ("gpu:h100:8" in b1[2], "gpu:l4:2" in b2[2]) == (True, True)
    assert "Nodes=b[1-2],gpu[1-2]" in result.files.partitions[0]
    assert "10.9.0.2:9400" in result.targets["targets/dcgm.json"]
    assert result.warnings == []


def test_what_befalls_the_model_later_leaves_booted_nodes_as_they_are():
    stored = plan(WITH_BOOTED, host_variables=ADDRESSES).changed_records
    later = {"stored": stored, "facts": {"gpu1": {"gpus": gpus(7)}}, "accept_hardware_loss": True}
    assert set(plan(WITH_BOOTED, host_variables=ADDRESSES, **later).changed_records) == {"gpu1"}
    moved = {**ADDRESSES, "b2": {**ADDRESSES["b2"], "gpuops_like": "gpu1"}}
    assert len(plan(WITH_BOOTED, host_variables=moved, **later).changed_records["b2"]["gpus"]) == 7
    with pytest.raises(Failure, match="gpu1: booted nodes are like it"):
        plan(WITH_BOOTED, host_variables=ADDRESSES, remove_nodes="gpu1")


def test_slurms_files_suit_the_release_that_booted_nodes_run():
    stored = plan(WITH_BOOTED, host_variables=ADDRESSES).changed_records
    upgraded = {host: {"slurm_candidate": "26.05.1-1"} for host in ("head", "gpu1", "gpu2")}
    for running, has_new_key in (({}, False), ({"b1": "26.05.1"}, False), ({"b1": "26.05.1", "b2": "26.05.1"}, True)):
        result = plan(WITH_BOOTED, host_variables=ADDRESSES, stored=stored, facts=upgraded, running=running)
        assert ("CgroupJobIdPaths=yes" in result.files.cgroup_conf) == has_new_key
    upgrade = {"upgrading": True, "slurm_upgrade": True, "slurm_version": "26.05", "running": {"b2": "24.05.1"}}
    installed = {host: {"slurm_installed": {"slurm-wlm-basic-plugins": "24.11.5-4"}} for host in upgraded}
    with pytest.raises(Failure, match=r"b2: Slurm 24\.05 cannot work with 26\.05"):
        plan(WITH_BOOTED, host_variables=ADDRESSES, stored=stored, facts=installed, **upgrade)


def test_a_booted_node_waits_for_its_models_record():
    result = plan(WITH_BOOTED, host_variables=ADDRESSES, reached=["head", "gpu1"])
    assert "b2: left out of the cluster until a run of site reaches gpu2, which it is like" in result.warnings
    assert len(result.files.nodes) == 2


@pytest.mark.parametrize(
    ("booted", "variables", "cause"),
    [
        ("b", {}, "set gpuops_address or ansible_host"),
        ("b", {"ansible_host": "10.0.0.2"}, "have the same address"),
        ("b", {"ansible_host": "10.0.0.999"}, "must be like 10.0.0.5"),
        ("b", {"ansible_host": "10.9.0.1", "gpuops_like": "head"}, "must name the host in slurm_compute"),
        ("10.9.0.1", {}, "list it by name"),
        ("gpu2", {}, "can be in no other group of ours"),
    ],
)
def test_a_booted_node_is_refused(booted, variables, cause):
    with pytest.raises(Failure, match=cause):
        plan({**GROUPS, "slurm_booted": [booted]}, host_variables={booted: {"gpuops_like": "gpu1", **variables}})


def test_a_cluster_that_was_only_joined_takes_no_booted_nodes():
    with pytest.raises(Failure, match="need a Slurm that site has set up"):
        plan(WITH_BOOTED, host_variables=ADDRESSES, manage_slurm=False)


def test_a_task_reads_only_the_parts_of_the_plan_that_it_uses(tmp_path):
    planned, store = plan({**GROUPS, "slurm_compute": [f"gpu{n}" for n in range(40)]}), Store(tmp_path)
    store.put_plan(planned)
    (store / "plans" / store.plan_name(None) / "records").directory.write_text("never read")
    assert len(store.node(replace(planned.head.survey, host="gpu39")).hooks["gpus"]) == 8
    assert len(store.plan(None).files.nodes) == 40


def test_an_image_keeps_for_later_what_names_the_node(tmp_path, monkeypatch):
    monkeypatch.setattr("plugins.module_utils._system._image_host.LATER", later := tmp_path / "later")
    image = ImageHost(check_mode=False, state_directory=tmp_path / "state")
    image.file(tmp_path / "plain", "x", restarts="a.service")
    image.file(tmp_path / "named", f"listen {ADDRESS}")
    image.service("a.service", lambda: "it does not answer")
    found = {path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()}
    expected = (tmp_path / "plain", later / "files" / tmp_path.relative_to("/") / "named", later / "units/a.service")
    assert found == {path.relative_to(tmp_path) for path in expected}


@pytest.mark.parametrize(
    ("text", "found"), [("10.0.0.1\n", "10.0.0.1:6817"), ("# ours\n head:7000 # yes", "head:7000")]
)
def test_the_controllers_address(text, found):
    assert join.controller_in(text) == found


@pytest.mark.parametrize("text", ["", "a b c", "-x", "$(reboot)", 'a"', "a:b"])
def test_a_bad_address_is_refused(text):
    with pytest.raises(NodeFailure, match="must hold one address"):
        join.controller_in(text)


def test_a_node_finds_its_name_by_one_of_its_addresses():
    addresses = {"a": "10.0.0.1", "b": "10.0.0.11"}
    assert join.own_name(addresses, ["192.168.0.1", "10.0.0.11"]) == "b"
    with pytest.raises(NodeFailure, match=r"no node at 10\.0\.0\.2; list this node"):
        join.own_name(addresses, ["10.0.0.2"])


def test_slurms_numbers_follow_the_planned_gres_conf(tmp_path, monkeypatch):
    result = plan(WITH_BOOTED, host_variables=ADDRESSES, facts={"gpu2": {"gpus": gpus(2)}})
    monkeypatch.setattr(gres, "FETCHED", tmp_path / "gres.conf")
    gres.FETCHED.write_text("\n".join(result.files.gres_conf))
    assert (gres.minors("b1"), gres.minors("b2"), gres.minors("b3")) == ([1, 0, 3, 2, 5, 4, 7, 6], [1, 0], [])
