"""A cluster's life under load. The tests build on one another."""

import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness.lab_settings import SLURM_CONF
from harness.metrics import Prometheus
from harness.waiting import until
from lab import machines
from lab.layout import SSH_KEY

pytestmark = pytest.mark.usefixtures("in_sequence")
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
ACCOUNTS = {
    "accounting_state": "present",
    "accounting_qos": [{"name": "small", "limits": {"MaxTRESPerJob": "gres/gpu=4,mem=1T", "MaxWall": "1-00:00:00"}}],
    "accounting_accounts": [
        {"name": "Vision", "parent": "research", "qos": ["small"], "default_qos": "small"},
        {"name": "research", "limits": {"Fairshare": 10}},
    ],
    "accounting_users": [{"name": "user1", "accounts": ["vision", "research"], "limits": {"MaxJobs": 9}}],
}


@pytest.fixture(scope="module")
def declare(cluster, tmp_path_factory):
    """Adds hosts and variables to the inventory, for the rest of these tests."""
    path = tmp_path_factory.mktemp("daytwo") / "more.yml"
    inventory = {"all": {"vars": {}}, "slurm_compute": {"hosts": {}}}

    def add(hosts=None, **variables):
        inventory["all"]["vars"].update({f"gpuops_{name}": value for name, value in variables.items()})
        inventory["slurm_compute"]["hosts"] = inventory["slurm_compute"]["hosts"] if hosts is None else hosts
        path.write_text(yaml.safe_dump(inventory))
        cluster.inventories[1:] = [path]

    return add


def started(cluster, *arguments, **variables):
    return subprocess.Popen(cluster.command("site", *arguments, **variables), start_new_session=True, **QUIET)


def test_a_check_classes_each_change_and_fatal_ones_are_refused(cluster, bystander):
    harmless = {**SLURM_CONF, "MaxArraySize": 2000, "SlurmdPort": 6900}
    said = cluster.site("--tags=slurm", "--check", "--limit=head", slurm_conf=harmless).said
    assert "MaxArraySize: reconfigure; SlurmdPort: restart" in said
    run = cluster.refused("--tags=slurm", "--limit=head", slurm_partitions={"other": {}})
    assert "the partition main has jobs" in run.said
    assert run.changes == {}


def test_a_second_administrator_is_turned_away_and_an_overtaken_run_stops(cluster, head, bystander):
    first = started(cluster, "--tags=slurm", slurm_conf={**SLURM_CONF, "MaxArraySize": 77})
    until(lambda: head.run(f"grep -q 'process {first.pid}' /run/gpuops-lease.json").rc == 0)
    os.killpg(first.pid, signal.SIGSTOP)
    try:
        assert f"process {first.pid}. If that has died, its lock lapses" in cluster.refused("--limit=head").said
        head.sh("touch -d '1 hour ago' /run/gpuops-lease.json")
        assert cluster.site("--tags=slurm", "--limit=head").changes == {}
    finally:
        os.killpg(first.pid, signal.SIGCONT)
    assert first.wait() != 0
    assert cluster.setting("MaxArraySize") != "77"
    assert not head.exists("/run/gpuops-lease.json")


def test_a_node_is_added_and_a_setting_changed_by_runs_that_are_killed(cluster, declare, bystander):
    cluster.start_machine("gpu04", "10.77.0.104", lab_gpus=8)
    declare({"gpu04": {"ansible_host": "10.77.0.104"}}, slurm_conf_lines=["MaxArraySize=4321"])
    chance = random.Random(9)
    for earliest in (3, 8, 13, 18):
        run = started(cluster, "--limit=gpu04")
        time.sleep(earliest + 5 * chance.random())
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    cluster.site()
    assert cluster.setting("MaxArraySize") == "4321"
    assert cluster.srun("-w gpu04 --gres=gpu:8 hostname") == "gpu04"


def test_a_run_with_a_node_down_changes_nothing(cluster, bystander):
    machines.power_off("gpu03")
    try:
        run = cluster.attempt("site", "--timeout=2")
    finally:
        machines.reboot("gpu03")
    assert ("UNREACHABLE" in run.said, run.changes) == (True, {})
    cluster.await_idle("gpu03")


def test_burn_in_names_the_slow_node_among_four(cluster, head):
    cluster["gpu03"].fault("ib-lossy")
    options = {"burn_in_nccl_test": "/usr/local/bin/all_reduce_perf", "verify_user": "user1"}
    said = cluster.refused(playbook="burn_in", **options).said
    assert "3 of 4 nodes passed. - gpu03: with gpu01: 25" in said
    until(lambda: cluster.node("gpu03").startswith("drained gpuops: maintenance: burn-in: with gpu01"))
    cluster["gpu03"].fault("clear")
    cluster["gpu04"].fault("diag", 5)
    said = cluster.refused("--limit=gpu03,gpu04", playbook="burn_in", **options).said
    assert "1 of 2 nodes passed. - gpu04: GPU 5 failed DCGM's diagnostic test" in said
    assert head.sh("scontrol show reservation") == "No reservations in the system"
    cluster["gpu04"].fault("clear")
    head.sh("scontrol update NodeName=gpu04 State=RESUME")
    cluster.await_idle("gpu03", "gpu04")


def test_a_rolling_update_stops_at_a_failure_and_goes_on_from_there(cluster, head, bystander):
    def booted():
        return [cluster[f"gpu0{number}"].sh("cat /proc/sys/kernel/random/boot_id") for number in (1, 2, 3, 4)]

    def rebooted_by(run):
        before = booted()
        said = run().said
        return [number for number, (old, new) in enumerate(zip(before, booted()), 1) if old != new], said

    update = {"rolling_batch": 1, "rolling_wait_seconds": 1, "rolling_reboot": True, "hooks_record_days": 9}
    head.sh("scontrol update NodeName=gpu02 State=DRAIN Reason='my cable'")
    cluster["gpu03"].fault("remap")
    done, said = rebooted_by(lambda: cluster.refused(playbook="rolling_update", rolling_health_seconds=5, **update))
    assert (done, "It failed, and stays drained" in said) == ([2, 3], True)
    assert cluster.node("gpu02") == "drained my cable"
    assert cluster.node("gpu03") == "drained gpuops: maintenance: rolling update"
    assert not cluster.node("gpu01").startswith("drain")

    cluster["gpu03"].fault("clear")
    update["rolling_batch"] = 2
    done, _ = rebooted_by(lambda: cluster.play("rolling_update", "--limit=!gpu01", **update))
    assert done == [3, 4]
    assert json.loads(cluster["gpu04"].sh("cat /etc/gpuops/hooks.json"))["record_days"] == 9
    head.sh("scontrol update NodeName=gpu02 State=RESUME")
    cluster.await_idle("gpu02", "gpu03", "gpu04")


def test_a_node_is_removed_once_its_job_has_ended(cluster, head, declare, bystander):
    job = cluster.hold("-w gpu04")
    declare({})
    assert "gpu04 runs jobs" in cluster.refused("--tags=slurm", "--limit=head").said
    declare({"gpu04": {"ansible_host": "10.77.0.104"}})
    with ThreadPoolExecutor() as pool:
        removal = pool.submit(cluster.play, "remove_nodes", remove_nodes="gpu04")
        until(lambda: cluster.node("gpu04") == "draining gpuops: maintenance: being removed")
        assert job.release() == "COMPLETED"
        removal.result()
    declare({})
    assert not cluster["gpu04"].infra.service("slurmd").is_running
    machines.remove("gpu04")
    assert "gpu04" not in head.sh("sinfo; ls /var/lib/gpuops/nodes; cat /etc/hosts /etc/gpuops/prometheus/targets/*")
    Prometheus(head).shows('count(up{exporter="dcgm"}) == 3')


def test_accounting_goes_on_under_load_and_a_qos_holds_a_job_back(cluster, head, declare, bystander):
    declare(**ACCOUNTS)
    options = ("--tags=accounting", "--limit=head")
    assert "add user user1 in vision" in cluster.site(*options, "--check", "--diff").changes["head"]
    cluster.site(*options)
    large, small = (cluster.sbatch(f"--gres=gpu:{count} -t 5", "true") for count in (8, 4))
    assert small.wait() == "COMPLETED"
    assert (large.state, large["Reason"]) == ("PENDING", "QOSMaxGRESPerJob")
    until(lambda: "gres/gpu=4" in head.sh(f"sacct -nX -j {small.id} -o AllocTRES%80"))
    head.sh(f"scancel {large.id}; sacctmgr -i add account byhand; sacctmgr -i add user user2 account=byhand")
    assert cluster.site(*options).changes == {}

    gone = [{"name": "byhand", "state": "absent"}]
    assert "byhand still has user2" in cluster.refused(*options, accounting_accounts=gone).said
    users = [
        {"name": "user2", "state": "absent"},
        {"name": "user1", "accounts": ["vision"], "limits": {"MaxJobs": None}},
    ]
    assert cluster.site(*options, accounting_accounts=gone, accounting_users=users).changes["head"] == [
        "set MaxJobs=-1 of user user1 in vision",
        "remove user user2 from byhand",
        "remove account byhand",
    ]


def test_people_log_in_only_where_they_have_a_job(cluster, head, declare, bystander):
    key = SSH_KEY.with_suffix(".pub").read_text()
    declare(users=[{"name": "user3", "uid": 2003, "ssh_keys": [key]}], pam_adopt_state="present")
    options = ("--tags=users,pam_adopt", "--limit=head,gpu01,gpu02")
    original = cluster["gpu01"].sh("cat /etc/pam.d/sshd")
    cluster.site(*options, pam_admin_groups=[])
    assert cluster["gpu02"].sh("id -u; cat .ssh/authorized_keys", "user3").splitlines()[::2] == ["2003", key.strip()]

    def login(user, node):
        return subprocess.run(cluster[node].login(user, "cat /proc/self/cgroup"), capture_output=True, text=True)

    assert f"job_{bystander.id}/step_extern" in login("user1", "gpu01").stdout
    assert login("user1", "gpu02").returncode != 0
    head.sh("systemctl stop slurmctld")
    try:
        assert login("admin", "gpu02").returncode == 0
    finally:
        head.sh("systemctl start slurmctld")
    assert "is user1's here" in cluster.refused(*options, users=[{"name": "user4", "uid": 2001}]).said
    declare(pam_adopt_state="absent")
    assert "head" not in cluster.site(*options).changes
    assert cluster["gpu01"].sh("cat /etc/pam.d/sshd") == original


def test_a_destroyed_head_is_rebuilt_with_its_queue_and_its_history(cluster, head, tmp_path, bystander):
    history = head.sh("sacct -anX -s CD -S 2020-01-01 -E now -o JobID,AllocTRES%80")
    queued = cluster.sbatch("--hold -t 5", "echo ran")
    cluster.play("backup", backup_directory=str(tmp_path / "backups"))
    (backup,) = (tmp_path / "backups").iterdir()
    assert (backup.stat().st_mode & 0o777, head.sh("ls /var/tmp | grep gpuops", check=False)) == (0o600, "")
    assert "has a queue of its own" in cluster.refused(playbook="restore", restore_from=str(backup)).said

    machines.remove("head")
    cluster.start_machine("head", head.address)
    assert "run the playbook restore" in cluster.refused().said
    cluster.play("restore", restore_from=str(backup))

    assert "gres/gpu=4" in history
    assert head.sh("sacct -anX -s CD -S 2020-01-01 -E now -o JobID,AllocTRES%80") == history
    head.sh(f"scontrol release {queued.id}")
    assert (queued.wait(), queued.output) == ("COMPLETED", "ran")
