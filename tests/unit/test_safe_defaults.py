"""Settings under which a cluster would lose work, or ignore what it was told."""

import subprocess

import pytest

from plugins.module_utils._components import _containers
from plugins.module_utils._components._accounting import entities
from plugins.module_utils._components._nvidia import driver
from plugins.module_utils._shared import hosts_file as _hosts_file
from plugins.module_utils._shared.errors import Failure
from plugins.module_utils._system import _commands
from plugins.module_utils._system._host import Host
from support.planning import joined, plan

USERS = [{"name": "ann", "uid": 2001}]


def test_a_requeued_job_appends_but_a_joined_cluster_keeps_its_way():
    assert "JobFileAppend=1" in plan().files.slurm_conf
    assert "JobFileAppend" not in " ".join(joined("").included)


def test_shares_and_priorities_have_weight_once_there_is_accounting():
    given = dict(line.split("=", 1) for line in plan(accounting_state="present").files.slurm_conf)
    assert given["PriorityType"] == "priority/multifactor"
    assert min(int(given[f"PriorityWeight{factor}"]) for factor in ("QOS", "Fairshare", "Assoc")) > 0


def test_our_users_can_log_in_only_where_they_have_a_job():
    results = plan(users=USERS), plan(), plan(users=USERS, pam_adopt_state="absent"), joined("", users=USERS)
    assert [result.head.survey.wanted["pam_adopt"] for result in results] == [True, False, False, False]


@pytest.mark.parametrize(
    ("key", "theirs", "ours"),
    [
        ("PrologFlags", "Alloc,DeferBatch,NoHold", "Alloc,DeferBatch,Contain"),
        ("HealthCheckInterval", "0", "120"),
        ("HealthCheckNodeState", "NONDRAINED_IDLE", "NONDRAINED_IDLE,IDLE"),
    ],
)
def test_a_setting_that_disables_the_hooks_is_replaced_when_joining_and_refused_otherwise(key, theirs, ours):
    result = joined(f"{key}={theirs}")
    assert f"{key}={ours}" in result.included
    assert f"{key} is {ours} and not {theirs}" in result.warnings[0]
    with pytest.raises(Failure, match=f"cannot work with this {key}"):
        plan(slurm_conf={key: theirs})


def test_a_program_that_the_site_had_switched_off_stays_off():
    assert joined("HealthCheckProgram=/h HealthCheckInterval=0").nodes["gpu1"].hooks["chained"] == {}


@pytest.mark.parametrize(
    ("accounts", "qos", "hint"), [(["visoin"], None, "vision"), (["vision"], ["nromal"], "normal")]
)
def test_a_misspelt_name_is_refused_in_check_mode(monkeypatch, accounts, qos, hint):
    monkeypatch.setattr(entities, "attempt", lambda *_: subprocess.CompletedProcess([], 1, "", ""))
    common = {"state": "present", "limits": {}, "default_qos": None}
    user = {**common, "name": "ann", "accounts": accounts, "qos": qos, "admin": None}
    declared = {"qos": [], "accounts": [{**common, "name": "Vision", "parent": None, "qos": None}], "users": [user]}
    with pytest.raises(Failure, match=f"does not exist; did you mean {hint}"):
        entities.converge(Host(check_mode=True), declared)


def test_odd_bytes_survive_in_the_files_that_we_edit():
    hosts = "127.0.0.1 localhost # caf\udce9\x0c ✓\x85 end\n"
    assert _hosts_file.without_cluster(_hosts_file.with_cluster(hosts, "10.0.0.1 a", ["a"])) == hosts
    assert "caf\udce9 ✓" in _containers.with_nvidia_runtime('{"labels": ["caf\udce9 ✓"]}')


@pytest.mark.parametrize("built_by_dkms", [True, False])
def test_a_rolling_upgrade_takes_the_kernel_if_the_driver_can_follow(tmp_path, monkeypatch, built_by_dkms):
    log = tmp_path / "installed"
    programs = {
        "apt-get": f'case $1 in --simulate) echo "Inst linux-image-6.9-2 (6.9)";; *) echo $* >>{log};; esac',
        "dkms": "echo 'nvidia/595.91.07, 6.8-1, x86_64: installed'" if built_by_dkms else "exit 127",
        **dict.fromkeys(("apt-mark", "modinfo", "dpkg-query"), "true"),
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setattr(_commands, "SYSTEM_PATH", str(tmp_path))
    (tmp_path / "holds").mkdir()
    for name in ("holds/linux-image-amd64", "holds/nvidia-open", "installed"):
        (tmp_path / name).touch()
    driver.kernel.upgrade(host := Host(check_mode=False, state_directory=tmp_path))
    installed = [line.split()[-1] for line in log.read_text().splitlines()]
    assert installed == (["linux-headers-6.9-2", "linux-image-amd64"] if built_by_dkms else [])
    assert ("the kernel 6.9-2 is held back" in " ".join(host.warnings)) != built_by_dkms
