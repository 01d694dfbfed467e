"""The parts of day two that need no cluster."""

import io
import json
import os
import random
import tarfile
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._components import _backup
from plugins.module_utils._components._accounting import limits
from plugins.module_utils._components._burn_in import judge, nccl_tests
from plugins.module_utils._components._people import nfs, pam, users
from plugins.module_utils._components._slurm import impact, join
from plugins.module_utils._shared.errors import Failure
from plugins.module_utils._system import _lock
from support.planning import GROUPS, joined, plan

HOSTS = ("head", "gpu1", "gpu2")


def test_a_variable_that_is_set_replaces_the_sites_value_of_its_key():
    theirs = "HealthCheckInterval=5\nAuthInfo=socket=/m,cred_expire=300"
    assert not [line for line in joined(theirs).included if line.startswith(("HealthCheckInterval", "AuthInfo"))]
    included = joined(theirs, hooks_interval=60, hooks_requeue_delay=20).included
    assert {"HealthCheckInterval=60", "AuthInfo=socket=/m,cred_expire=20"} <= set(included)


@pytest.mark.parametrize(("version", "chained"), [("22.05.8", {"prolog": ["/p"]}), ("24.11.5", {})])
def test_the_sites_hooks_and_flags_stay_in_force(version, chained):
    result = joined("prolog=/p\nPrologFlags=X11\nHealthCheckProgram=/h HealthCheckInterval=30\n", version)
    assert result.nodes["gpu1"].hooks["chained"] == {**chained, "health": ["/h"]}
    assert "PrologFlags=X11,Contain,DeferBatch" in result.included
    assert not [line for line in result.included if line.startswith(("HealthCheckInterval", "Select"))]


@pytest.mark.parametrize(
    ("gres", "minors"),
    [
        ("NodeName=gpu[1-2] Name=gpu File=/dev/nvidia[2-3]\nNodeName=x Name=gpu File=/dev/nvidia0", [2, 3]),
        ("AutoDetect=nvml\nName=gpu File=/dev/nvidia[0-1]", []),
    ],
)
def test_the_sites_order_of_gpus(gres, minors):
    assert joined("", gres=gres).nodes["gpu1"].hooks["slurm_minors"] == minors


@pytest.mark.parametrize(
    ("shares", "keeper"),
    [
        ([], "door"),
        ([{"path": "/home/"}], "head"),
        ([{"path": "/home"}, {"path": "/home/nccl-inspector", "server": "gpu2"}], "gpu2"),
        ([{"path": "/home"}, {"path": "/home/nccl-inspector", "server": "filer:/dumps"}], "door"),
        ([{"path": "/home/nccl"}, {"path": "/home", "state": "absent"}], "door"),
    ],
)
def test_the_dump_root_is_kept_where_root_is_not_squashed(shares, keeper):
    assert plan(groups={**GROUPS, "slurm_login": ["door"]}, nfs_shares=shares).dump_keeper == keeper


def test_leaving_includes_nothing():
    result = joined("Prolog=/p", leave="true")
    assert (result.included, result.plugstack) == ([], [])


@given(st.lists(st.sampled_from(["A=1", "\n", "\r\n", "# Include gpuops.conf", " ", "\udcff"])).map("".join))
def test_an_include_line_comes_out_byte_for_byte(text):
    added = join.with_line(text, "Include gpuops.conf")
    assert (added.splitlines()[-1].partition(" #")[0], added[-1]) == ("Include gpuops.conf", "\n")
    assert join.with_line(added, "Include gpuops.conf") == added
    assert join.without_line(added, "Include gpuops.conf") == text


@pytest.mark.parametrize(("release", "kind"), [((22, 5), "restart"), ((24, 11), "reconfigure")])
def test_changes_are_classed_for_the_release(release, kind):
    old = "KillWait=1\nNodeName=a\nNodeName=b\nPartitionName=p Nodes=a"
    new = "KillWait=2\nSelectType=x\nPriorityType=y\nNodeName=a\nNodeName=c\nPartitionName=q Nodes=a"
    assert impact.classes({"slurm.conf": old}, {"slurm.conf": new}, release) == {
        "KillWait": "reconfigure",
        "PriorityType": kind,
        "SelectType": "fatal to jobs",
        "node c": kind,
        "node b": "fatal to jobs",
        "partition p": "fatal to jobs",
        "partition q": "reconfigure",
    }


def test_small_skew_and_another_munge_id_are_noticed():
    facts = {"gpu1": {"time": time.time() + 60, "ids": {"munge": 7}}, "head": {"ids": {"munge": 8}}}
    said = " ".join(plan(facts=facts).warnings)
    assert "s or more ahead of head's" in said
    assert "gpu1: the user munge has the id 7, and 8 on head" in said


def test_limits_are_compared_by_value_and_only_those_named():
    row = {**dict.fromkeys(limits.OF_QOS, ""), "GrpTRES": "cpu=8,mem=1T", "MaxWall": "1-00:00:00", "GrpJobs": "3"}
    have = limits.actual(row, limits.OF_QOS)

    def needed(given):
        return limits.arguments(limits.differences(limits.wanted(given, limits.OF_QOS, "q"), have))

    assert needed({"grptres": {"mem": "1024G"}, "MaxWall": "24:00:00", "Priority": 0, "MaxTRES": None}) == []
    assert needed({"GrpTRES": "gpu=4", "GrpJobs": None}) == ["GrpTRES=gres/gpu=4", "GrpJobs=-1"]
    assert needed({"GrpTRES": None}) == ["GrpTRES=cpu=-1,mem=-1"]


@pytest.mark.parametrize("count", [3, 4, 5, 8, 33])
def test_burn_in_names_exactly_the_slow_nodes(count):
    chance, nodes = random.Random(count), [f"n{number}" for number in range(count)]
    for _ in range(50):
        slow = set(chance.sample(nodes, chance.randint(0, max(count // 6, 1))))

        def measure(groups, slow=slow):
            assert len({node for group in groups for node in group}) == 2 * len(groups)
            return {group: (280 if slow & set(group) else 360) * chance.uniform(0.98, 1.02) for group in groups}

        assert set(judge.pairs(nodes, measure, floor=0, tolerance=0.1)) == slow


def test_nodes_that_are_all_slow_are_caught_by_the_floor():
    found = judge.singles(["a", "b"], lambda groups: dict.fromkeys(groups, 99.0), floor=400, tolerance=0.1)
    assert found == dict.fromkeys("ab", "alone: 99 GB/s, below the floor of 400")


@pytest.mark.parametrize("root", ["root", ""])
def test_nccl_tests_columns_are_found_by_the_header(root):
    rows = "".join(
        f"  {size} 1 float sum {root and -1} 1e+04 1 {speed} 0 9 9 9 0\n" for size, speed in ((8, 1), (99, 370.5))
    )
    output = f"#  Rank  0 Pid 1\n#  size count type redop {root} time algbw busbw error time algbw busbw error\n{rows}"
    assert nccl_tests.bus_bandwidth(f"{output}# Avg bus bandwidth    : 185", 1) == 370.5
    with pytest.raises(Failure, match="MPI=1"):
        nccl_tests.bus_bandwidth(output, 16)


@pytest.mark.parametrize(
    ("files", "manifest", "cause"),
    [
        ({"../x": b""}, {}, "leads out of it"),
        ({"munge.key": b"x"}, {"files": {"munge.key": "0"}}, "munge.key has another checksum"),
        ({}, {"files": {"munge.key": "0"}}, "no whole backup"),
        ({}, {"format": 2}, "upgrade the collection"),
    ],
)
def test_a_bad_backup_is_refused(tmp_path, files, manifest, cause):
    path = tmp_path / "backup"
    with tarfile.open(path, "w:gz") as contents:
        for name, data in {
            "manifest.json": json.dumps({"format": 1, "files": {}, **manifest}).encode(),
            **files,
        }.items():
            (entry := tarfile.TarInfo(name)).size = len(data)
            contents.addfile(entry, io.BytesIO(data))
    with pytest.raises(Failure, match=cause):
        _backup.unpack(path, tmp_path / "parts")


def test_a_lease_lapses_and_its_old_holder_may_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(_lock, "DIRECTORY", tmp_path)
    first, second = ({"id": name, "seconds": 60, "replaces": None} for name in "ab")
    monkeypatch.setenv(_lock.VARIABLE, str(_lock.take(first)["number"]))
    assert _lock.take(second)["id"] == "a"
    _lock.refuse_if_overtaken()
    os.utime(tmp_path / _lock.LEASE, (0, 0))
    assert _lock.take(second)["id"] == "b"
    with pytest.raises(Failure, match="a later run"):
        _lock.refuse_if_overtaken()


def test_a_users_own_keys_stay():
    ours = users.with_keys("own", ["a", "b"])
    assert users.with_keys(f"{ours}later\n", ["c"]).splitlines()[::2] == ["own", "c", "later"]
    assert users.with_keys(ours, []) == "own\n"


def test_pam_lines_come_out_again():
    sshd = "@include common-account\n@include common-session\nsession required pam_limits.so\n"
    added = pam.with_adoption(sshd, "@include", "common-session", wanted=True)
    assert (
        pam.with_adoption(added, "@include", "common-session", wanted=True),
        pam.with_adoption(added, "@include", "common-session", wanted=False),
    ) == (added, sshd)


def test_a_clock_that_our_chrony_will_correct_is_not_refused():
    said = plan(facts={"gpu1": {"time": 0, "sites_time_service": False}})
    assert (said.skewed, "chrony should correct that" in said.warnings[0]) == (["gpu1"], True)


def test_time_and_lmod_are_left_to_a_site_whose_slurm_we_only_join():
    def wanted(result):
        return [result.head.survey.wanted[name] for name in ("time_sync", "lmod")]

    assert (wanted(plan()), wanted(joined("", lmod_state="present"))) == ([True, True], [False, True])


def test_a_mount_that_would_hide_files_is_refused(tmp_path):
    (tmp_path / "admin").mkdir()
    with pytest.raises(Failure, match="would hide admin"):
        nfs.refuse_to_hide({"path": tmp_path, "hide_local": False})


def test_a_host_keeps_an_export_until_it_has_unmounted_it():
    def run(before, unmounted, clients="abc", **shares):
        declared = [{"path": f"/{name}", "state": state, "export_options": "rw"} for name, state in shares.items()]
        return nfs.exports_text(before, declared, {host: f"{host}.lan" for host in clients}, list(unmounted))

    both = run("", "", data="present", home="present")
    assert run(both, "", data="absent") == run(both, "abc") == both
    partly = run(both, "ab", data="absent", home="present")
    assert partly.splitlines()[1:] == ["/data -rw c.lan", "/home -rw a.lan b.lan c.lan"]
    assert run(partly, "", data="absent", home="present") == partly
    assert run(partly, "", clients="ab").splitlines()[1:] == ["/home -rw a.lan b.lan"]
    assert run(partly, "abc", data="absent", home="absent") is None
