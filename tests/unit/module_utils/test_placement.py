"""What a node finds out about its own place. lldpctl.json was recorded from lldpd 1.0, and then shortened."""

from pathlib import Path

import pytest

from plugins.module_utils._components._burn_in import judge
from plugins.module_utils._shared import placement
from plugins.module_utils._shared.subprocesses import Completed

LLDP = Path(__file__).with_name("lldpctl.json").read_text()
LEAF = {"id": "86:ec:ee:30:98:b0", "name": "leaf-7"}
RACK = "5f00a810-0c1e-4b7d-9a51-3c2d1e0f9a88"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def adapter(root, name, layer, bridge):
    device = root / f"sys/devices/pci0000:{bridge}/0000:{bridge}:01.0/{name}"
    write(device, {"net/eth1/speed": 1})
    write(root / f"sys/class/infiniband/{name}/ports/1", {"link_layer": layer, "phys_state": "5: LinkUp"})
    (root / f"sys/class/infiniband/{name}/device").symlink_to(device)


def discover(root, ask, gpus=()):
    return placement.discover(gpus, has_own_nvswitches=False, root=root, ask=ask)


def test_on_ethernet_the_fastest_interfaces_count_and_with_roce_its_ports(tmp_path):
    write(tmp_path / "sys/class/net", {"eth1/speed": 1000, "eth2/speed": 400000})
    assert discover(tmp_path, lambda *_: Completed(0, LLDP, ""))["leaves"] == {"eth2": LEAF}
    adapter(tmp_path, "mlx5_0", "Ethernet", "15")
    assert discover(tmp_path, lambda *_: Completed(0, LLDP, ""))["leaves"] == {"mlx5_0:1": LEAF}


def test_an_adapter_far_from_the_gpus_is_not_asked_and_a_missing_program_is_named(tmp_path):
    adapter(tmp_path, "mlx5_0", "InfiniBand", "15")
    adapter(tmp_path, "mlx5_1", "InfiniBand", "26")
    write(tmp_path, {"sys/devices/pci0000:15/0000:15:01.0/gpu/vendor": 1, "sys/bus/pci/devices/other": 1})
    (tmp_path / "sys/bus/pci/devices/0000:18:00.0").symlink_to(tmp_path / "sys/devices/pci0000:15/0000:15:01.0/gpu")
    asked = []
    found = discover(tmp_path, lambda *words: asked.append(words) or Completed(127, "", ""), ["0000:18:00.0"])
    assert (found["lacks"], [words[2] for words in asked if words[0] == "smpquery"]) == ("infiniband", ["mlx5_0"])


@pytest.mark.parametrize(
    ("lines", "clique"),
    [
        (f"{RACK}, 32766\n" * 4, f"{RACK}.32766"),
        (f"{RACK}, 1\n{RACK}, 2\n", None),
        ("00000000-0000-0000-0000-000000000000, 0\n", None),
        ("N/A, N/A\n", None),  # an H200 without NVSwitches
    ],
)
def test_a_domain_is_a_real_uuid_and_a_clique_that_all_gpus_share(tmp_path, lines, clique):
    found = discover(tmp_path, lambda program, *_: Completed(program != "nvidia-smi", lines, ""), ["0000:18:00.0"])
    assert found["clique"] == clique


def test_a_booted_nodes_report_survives_slurms_field_and_another_text_is_no_report():
    place = {"leaves": {"mlx5_0:1": {"id": "0x1", "name": 'a "leaf" #1'}}, "clique": None, "lacks": None}
    assert placement.from_report(placement.as_report(place)) == place
    assert [placement.from_report(text) for text in ("rack 7", "[]", '{"gpuops_placement":"AAAA"}')] == [None] * 3


def test_burn_in_blames_the_switches_of_a_leaf_that_is_slow_only_across():
    leaf_of = {f"{leaf}{number}": leaf for leaf in "abcdef" for number in (1, 2)}

    def measure(pairs):
        return {pair: 100.0 if (pair[0][0] == "a") != (pair[1][0] == "a") else 360.0 for pair in pairs}

    faults = judge.within_and_across(leaf_of, list(leaf_of), measure, 0, 0.1)
    assert (sorted(faults), "every node of a is slow" in faults["a1"]) == (["a1", "a2"], True)
