"""The topology that the planner makes of the nodes' leaves and NVLink domains, and a second head."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._shared import hostlist
from plugins.module_utils._shared.errors import Failure
from support.planning import plan

NODES = [f"gpu{number}" for number in range(1, 7)]
GROUPS = {"slurm_head": ["head"], "slurm_compute": NODES}
TWO_HEADS = {"slurm_head": ["head", "head2"], "slurm_compute": ["gpu1"]}
SHARED = {"StateSaveLocation": "/shared/slurm"}


def cabled(*switches, clique=None, rate=400):
    leaves = {f"mlx5_{rail}:1": {"id": name, "name": name} for rail, name in enumerate(switches) if name}
    return {
        "placement": {"leaves": leaves, "clique": clique, "lacks": None},
        "ports": [{"name": "mlx5_0:1", "rate": rate}],
    }


def fabric(rails=4, **changes):
    usual = {node: cabled(*(f"{'ab'[number % 2]}{rail}" for rail in range(rails))) for number, node in enumerate(NODES)}
    return {**usual, **changes}


def switches(result):
    return [line for line in result.files.topology_conf if not line.startswith("#")]


TREE = ["SwitchName=a0 Nodes=gpu[1,3,5]", "SwitchName=b0 Nodes=gpu[2,4,6]", "SwitchName=gpuops-root Switches=a0,b0"]


@pytest.mark.parametrize("rails", [1, 2, 8])
def test_nodes_that_share_their_leaves_form_a_group_also_under_a_limit(rails):
    whole = plan(GROUPS, facts=fabric(rails))
    assert (switches(whole), whole.miscabled, "TopologyPlugin=topology/tree" in whole.files.slurm_conf) == (
        TREE,
        {},
        True,
    )
    assert plan(GROUPS, facts=fabric(rails), stored=whole.records, reached=["head", "gpu2"]).files == whole.files


@pytest.mark.parametrize("wrong", [("a0", "b1"), ("b0", "a1"), ("a1", "a0"), ("a0", "a1", "b2", "a3")])
def test_a_miscabled_node_keeps_its_place_merges_nothing_and_is_named(wrong):
    before = plan(GROUPS, facts=fabric(len(wrong)))
    after = plan(GROUPS, facts=fabric(len(wrong), gpu1=cabled(*wrong)), stored=before.records)
    assert (switches(after), list(after.miscabled)) == (TREE, ["gpu1"])


def test_of_two_nodes_that_disagree_neither_is_blamed_without_a_history():
    facts = {"gpu1": cabled("a0", "a1", "a2"), "gpu2": cabled("a1", "a0", "a2")}
    found = plan(facts=facts).miscabled
    assert (sorted(found), "one of the two is wrong" in found["gpu1"][0]) == (["gpu1", "gpu2"], True)


def test_a_leaf_that_was_replaced_and_an_older_adapter_are_no_faults():
    before = plan(GROUPS, facts=fabric())
    changed = fabric(gpu1=cabled("new", "a1", "a2", "a3"))
    assert plan(GROUPS, facts=changed, stored=before.records, reached=["head", "gpu1"]).miscabled == {}
    assert list(plan(GROUPS, facts=changed, stored=before.records).miscabled) == ["gpu1"]
    assert (
        plan(GROUPS, facts=fabric(gpu1={**cabled("a0", "a1", "a2", "a3", rate=100), "adapters": ["old"]})).miscabled
        == {}
    )


def test_a_port_that_is_down_keeps_its_leaf_and_a_slow_one_is_named():
    before = plan(GROUPS, facts=fabric())
    after = plan(GROUPS, facts=fabric(gpu1=cabled(rate=100)), stored=before.records)
    assert (switches(after), after.changed_records) == (TREE, {})
    assert after.miscabled == {"gpu1": ["mlx5_0:1 runs at 100 Gb/s, and that of its peers at 400"]}


def test_a_storage_switch_that_all_share_joins_no_groups_and_a_flat_fabric_gets_no_file():
    facts = {node: cabled(f"{'ab'[number % 2]}0", "storage") for number, node in enumerate(NODES)}
    assert switches(plan(GROUPS, facts=facts)) == TREE
    flat = plan(GROUPS, facts={node: cabled("a0", "a1") for node in NODES[1:]}).files
    assert (flat.topology_conf, [line for line in flat.slurm_conf if "Topology" in line]) == ([], [])


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.sampled_from([None, "a", "b", "c", "MF0;x:MQM9700/U1", "a b#"]), max_size=3), min_size=6, max_size=6
    )
)
def test_every_node_is_in_the_tree_once_however_it_is_cabled(cabling):
    lines = switches(plan(GROUPS, facts={node: cabled(*own) for node, own in zip(NODES, cabling)}))
    listed = [node for line in lines if " Nodes=" in line for node in hostlist.expand(line.split("=")[2])]
    assert sorted(listed) == (NODES if lines else [])
    assert all(len(line.split()) == 2 and "#" not in line for line in lines)


def test_the_inventory_goes_before_discovery_and_a_sites_own_topology_before_both():
    given = {"gpu1": {"gpuops_topology_switches": ["rack9", "pod2"]}}
    lines = switches(plan(GROUPS, facts=fabric(), host_variables=given))
    assert {"SwitchName=rack9 Nodes=gpu1", "SwitchName=pod2 Switches=rack9", "SwitchName=a0 Nodes=gpu[3,5]"} < set(
        lines
    )
    for own in ({"has_own_topology": True}, {"slurm_conf": {"TopologyPlugin": "topology/tree"}}):
        assert switches(plan(GROUPS, facts=fabric(), **own)) == []
        with pytest.raises(Failure, match="no effect beside your own topology"):
            plan(GROUPS, facts=fabric(), host_variables=given, **own)


@pytest.mark.parametrize(
    ("version", "sizes", "has_imex"),
    [("22.05.8", [], False), ("23.11.4", [3, 3, 3], False), ("24.11.5", [3, 3, 3], True), ("25.05.1", [3, 1, 2], True)],
)
def test_blocks_suit_the_release(version, sizes, has_imex):
    cliques = ["x.1", "x.1", "x.1", "x.2", None, None]
    facts = {node: {**cabled(clique=clique), "slurm_candidate": version} for node, clique in zip(NODES, cliques)}
    result = plan(GROUPS, facts={**facts, "head": {"slurm_candidate": version}})
    assert [len(hostlist.expand(line.split("=")[2])) for line in switches(result)[:-1]] == sizes
    assert ("SwitchType=switch/nvidia_imex" in result.files.slurm_conf) == has_imex


def test_the_files_are_the_same_whichever_head_a_run_works_through():
    both = plan(TWO_HEADS, slurm_conf=SHARED, accounting_state="present")
    second = plan(
        TWO_HEADS,
        slurm_conf=SHARED,
        accounting_state="present",
        stored=both.records,
        reached=["head2"],
        absent_head="head",
    )
    assert (second.head.host, second.files, second.slurm, second.monitoring.host) == (
        "head2",
        both.files,
        both.slurm,
        "head",
    )
    assert (both.acts_through_backup, second.acts_through_backup) == (False, True)
    assert [line for line in both.files.slurm_conf if line.startswith("SlurmctldHost")] == [
        "SlurmctldHost=head(10.0.0.1)",
        "SlurmctldHost=head2(10.0.0.2)",
    ]


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({}, "set StateSaveLocation"),
        ({"slurm_conf": SHARED, "nfs_shares": [{"path": "/home"}]}, "has head serve /home"),
        (
            {"slurm_conf": SHARED, "nfs_shares": [{"path": "/shared", "server": "head2"}]},
            "has head2 serve /shared/slurm",
        ),
    ],
)
def test_two_heads_need_storage_that_neither_serves(variables, cause):
    with pytest.raises(Failure, match=cause):
        plan(TWO_HEADS, **variables)
