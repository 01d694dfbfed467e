"""TCPXO's parts that need no node."""

import json
import signal
import struct
from pathlib import Path

import pytest

from gpuops.hooks import tcpxo
from gpuops.hooks.job import Job
from gpuops.tcpxo import libraries as checked
from gpuops.tcpxo import rxdm, supervisor
from gpuops.tcpxo.setup import Setup
from plugins.module_utils._components import _containers
from plugins.module_utils._components._tcpxo import hardware, libraries
from plugins.plugin_utils._model import _settings
from plugins.plugin_utils._software import _tcpxo
from support.planning import plan

A3_MEGA = {"tcpxo": {"control_nic": "eth0", "data_nics": [], "plugin": "none"}}
LIBRARY = b"\x7fELF".ljust(40, b"\0") + struct.pack("<Q10xHH2x", 64, 64, 2) + bytes(128)


def pair(**variables):
    return _tcpxo.pair(_settings.read({f"gpuops_tcpxo_{name}": value for name, value in variables.items()})[0])


@pytest.mark.parametrize(
    ("variables", "rxdm", "arguments"),
    [
        ({}, "v1.0.23", "--num_hops=2"),
        ({"version": " 1.0.12"}, "v1.0.18", "--num_hops=2 --num_nics=8"),
        ({"version": "v1.0.7"}, "v1.0.13_1", "--num_hops=2 --num_nics=8 --uid= --alsologtostderr"),
        ({"version": "v2", "rxdm_version": "v3", "allow_unknown_pair": "yes"}, "v3", "--num_hops=2"),
    ],
)
def test_a_release_brings_its_partner(variables, rxdm, arguments):
    found = pair(**variables)
    assert (found.rxdm_image.rpartition(":")[2], " ".join(found.arguments)) == (rxdm, arguments)


def test_slurm_changes_only_in_a_cluster_that_has_such_nodes():
    site = {"PrologEpilogTimeout": 60, "BatchStartTimeout": 900}
    plain, mixed = (plan(facts=facts, slurm_conf=site).files for facts in ({}, {"gpu2": A3_MEGA}))
    assert set(mixed.slurm_conf) - set(plain.slurm_conf) == {
        "PrologEpilogTimeout=300",
        "PropagateResourceLimitsExcept=MEMLOCK,NOFILE",
    }
    assert [line.endswith("Features=tcpxo") for line in mixed.nodes] == [False, True]
    assert plan(facts={"gpu2": A3_MEGA}, slurm_conf=site, tcpxo_state="absent").files == plain


@pytest.mark.parametrize(
    ("buses", "apertures", "gpus", "fitted"),
    [("06 0c 86 8c", 0, 8, False), ("06 07 0d 0e 86 87 8d", 0, 8, True), ("", 1, 8, True), ("", 8, 0, False)],
    ids=["A3 High", "seven NICs and no aperture yet", "no NIC", "no GPU"],
)
def test_recognition(tmp_path, buses, apertures, gpus, fitted):
    devices = {f"0000:{bus}:00.0": ("0x1ae0", "0x0042") for bus in buses.split()}
    devices.update({f"0000:2{number}:00.0": ("0x1ae0", "0x0084") for number in range(apertures)})
    devices.update({f"0000:3{number}:00.0": ("0x10de", "0x2330") for number in range(gpus)})
    for address, ids in devices.items():
        (directory := tmp_path / "sys/bus/pci/devices" / address).mkdir(parents=True)
        for name, text in zip(("vendor", "device", "class"), (*ids, "0x030200")):
            (directory / name).write_text(f"{text}\n")
    assert (hardware.read(tmp_path) is not None) == fitted


@pytest.fixture
def installed(tmp_path):
    for name in libraries.REQUIRED:
        (tmp_path / name).write_bytes(LIBRARY)
    (tmp_path / libraries.PROFILE).write_text("export A=${NCCL_LIB_DIR}/tuner.textproto\n")
    (tmp_path / "real.textproto").write_text("x")
    (tmp_path / "tuner.textproto").symlink_to("/var/lib/tcpxo/lib64/real.textproto")
    return tmp_path


def test_an_install_that_lacks_a_file_or_part_of_one_is_noticed(installed):
    assert libraries.incomplete(installed) == ""
    (installed / "libnccl-net.so").write_bytes(LIBRARY[:-1])
    assert "libnccl-net.so is cut short" in libraries.incomplete(installed)
    (installed / "real.textproto").unlink()
    assert libraries.incomplete(installed) == "tuner.textproto is missing or empty"


def test_a_touched_file_drains_nothing_and_a_changed_one_is_named(installed):
    libraries._seal(installed, "v1")
    record = json.loads((installed / checked.RECORD).read_text())
    for entry in record["files"].values():
        entry["mtime"] = 0
    (installed / checked.RECORD).write_text(json.dumps(record))
    assert list(checked.problems(installed)) == []
    (installed / "real.textproto").write_text("y")
    assert "real.textproto in" in next(checked.problems(installed))


def test_rxdms_last_error_is_found_among_its_scripts_traces():
    log = [
        "ERROR: Accessing retired flag 'uid'",
        "E0102 03:04:05.678901      17 fastrak_gpumem_manager.cc:200] CUDA initialization failed",
        *["+ sysctl -w x", "++ cat y"] * 50,
    ]
    assert supervisor.failure(log) == "exited: CUDA initialization failed. Its log ends: CUDA initialization failed"


@pytest.mark.parametrize(
    ("node", "nodes", "others"), [("a1", "a[1-2]", []), ("a1", "a1,b[09-10]", ["b09", "b10"]), ("b09", "a1,b09", [])]
)
def test_a_jobs_nodes_without_the_feature(tmp_path, monkeypatch, node, nodes, others):
    lines = "NodeName=a1 Features=x,tcpxo\nNodeName=a2 Feature=tcpxo Weight=1\nNodeName=b[09-10] Features=tcpxo2\n"
    (tmp_path / "slurm.conf").write_text(lines)
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    assert tcpxo._other_kinds(Job({"SLURM_JOB_ID": "1", "SLURM_NODELIST": nodes, "SLURMD_NODENAME": node})) == others


def test_googles_registry_gets_gclouds_helper_unless_the_site_has_a_login(tmp_path, monkeypatch):
    (tmp_path / "docker-credential-gcloud").touch(0o755)
    monkeypatch.setattr(_containers, "HELPER_PATH", str(tmp_path))

    def helpers(image, stored=""):
        return json.loads(_containers.credentials_for(image, stored))["credHelpers"]

    assert helpers("us-docker.pkg.dev/a/b:1") == {"us-docker.pkg.dev": "gcloud"}
    assert helpers("us-docker.pkg.dev/a/b:1", '{"auths": {"us-docker.pkg.dev": {}}, "credHelpers": {}}') == {}
    assert helpers("nvcr.io/a:1") == {}


def supervised(script):
    """Runs the supervisor on a daemon, and gives what a health check would have said meanwhile."""
    probe = f"cp {rxdm.status_path()} {rxdm.status_path()}.seen"
    ready = f"echo {supervisor.READY_LINE}; until grep -q '\"ready\"' {rxdm.status_path()}; do sleep 0.01; done"
    handler = signal.getsignal(signal.SIGTERM)
    try:
        supervisor.main(["0", "sh", "-c", script.format(ready=ready, probe=probe)])
    finally:
        signal.signal(signal.SIGTERM, handler)
    last = rxdm.status_path().read_text()
    rxdm.status_path().with_suffix(".json.seen").replace(rxdm.status_path())
    seen = rxdm.problem(Setup([], Path(), "always", 180, 180))
    rxdm.status_path().write_text(last)
    return seen


def test_an_rxdm_that_has_died_does_not_pass_for_one_that_is_starting(node_paths):
    assert supervised("{ready}; {probe}; echo Error: no NIC") == ""
    assert supervised("{probe}").startswith("exited: Error: no NIC")


def test_an_rxdm_that_keeps_dying_is_not_healthy_between_two_deaths(node_paths):
    seen = [supervised("{ready}; {probe}; echo Error: no NIC") for _ in range(4)]
    assert seen[:3] == [""] * 3
    assert seen[3].startswith("keeps dying, 3 times in 10 minutes; it last exited: Error: no NIC")
