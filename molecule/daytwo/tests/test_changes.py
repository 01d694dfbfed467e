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

from harness.images import make_image
from harness.lab_settings import SLURM_CONF
from harness.metrics import Prometheus
from harness.repairs import Repairs
from harness.waiting import until
from lab import machines
from lab.layout import BUILT, SSH_KEY

pytestmark = pytest.mark.usefixtures("in_sequence")
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
DEBS = "/opt/standins-built/repository/kernel"
KEPT = "/var/lib/gpuops/backups/cluster-slurm-24.11.tar.gz"
HISTORY = "sacct -anX -s CD -S 2020-01-01 -E now -o JobID,AllocTRES --parsable2"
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


def test_repair_stops_when_all_four_nodes_fail_and_one_command_lets_it_go_on(cluster, head):
    names, repairs = [f"gpu0{number}" for number in (1, 2, 3, 4)], Repairs(cluster)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: cluster[name].fault("xid119", 0), names))
    Prometheus(head).shows('ALERTS{alertname="RepairHalted",alertstate="firing"}')

    def waiting():
        latest = list(map(repairs.latest, names))
        settled = all(incident["outcome"] or "No new repair" in incident["next"] for incident in latest)
        return settled and [incident for incident in latest if not incident["steps"]]

    assert len(until(waiting, 120)) >= 2
    assert (head.run("gpuops repair").rc, head.run("gpuops repair continue", "user1").rc) == (1, 2)
    head.sh("gpuops repair continue")
    for name in names:
        repairs.await_repaired(name)
    assert head.sh("gpuops repair") == "No incident is open."


def test_a_rolling_update_stops_at_a_failure_and_goes_on_from_there(cluster, head, bystander, tmp_path):
    def booted():
        return [cluster[f"gpu0{number}"].sh("cat /proc/sys/kernel/random/boot_id") for number in (1, 2, 3, 4)]

    def rebooted_by(run):
        before = booted()
        said = run().said
        return [number for number, (old, new) in enumerate(zip(before, booted()), 1) if old != new], said

    update = {"rolling_batch": 1, "rolling_wait_seconds": 1, "rolling_reboot": True, "hooks_record_days": 9}
    head.sh("scontrol update NodeName=gpu02 State=DRAIN Reason='my cable'")
    update["repair"] = "off"  # or repair would take this node first, and give up on it
    cluster["gpu03"].stop_watching()
    cluster["gpu03"].fault("remap")
    # As if gpu03 had answered first, which must not put it ahead of gpu02.
    (quickest := tmp_path / "quickest.ini").write_text("[rolling_update_due]\ngpu03\n")
    done, said = rebooted_by(
        lambda: cluster.refused(f"-i{quickest}", playbook="rolling_update", rolling_health_seconds=5, **update)
    )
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


def test_a_rolling_upgrade_keeps_the_driver_and_edited_files(cluster, bystander):
    gpu02 = cluster["gpu02"]
    versions = "dpkg-query -Wf '${Version} ' standin-vendor-tool nvidia-driver-cuda nvidia-fabricmanager"
    for node in (gpu02, cluster["gpu03"]):
        node.sh(f"dpkg --install {DEBS}/standin-vendor-tool_1.deb; echo edited >/etc/vendor-tool.conf")
    assert "590" in gpu02.sh("apt-get update -qq; apt-cache madison nvidia-driver-cuda")
    *driver, _ = gpu02.sh(versions).split()
    update = {"rolling_upgrade": True, "rolling_id": "packages"}

    listed = cluster.play("rolling_update", "--limit=gpu02", "--check", "--diff", **update)
    assert ("+standin-vendor-tool" in listed.output, gpu02.sh(versions).split()) == (True, [*driver, "1"])
    cluster.play("rolling_update", "--limit=gpu02", **update)
    assert (gpu02.sh(versions).split(), gpu02.sh("cat /etc/vendor-tool.conf")) == ([*driver, "2"], "edited")
    assert cluster["gpu03"].sh(versions).split() == [*driver, "1"]
    gpu02.sh(f"dpkg --force-confold --install {DEBS}/standin-vendor-tool_1.deb")
    cluster.play("rolling_update", "--limit=gpu02", **update)
    assert gpu02.sh(versions).split() == [*driver, "2"], "the same command skipped the node"
    assert cluster.srun("-w gpu02 --gres=gpu:8 hostname") == "gpu02"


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
    assert head.sh("mariadb -Ne 'SELECT @@innodb_snapshot_isolation'") == "0"
    large, small = (cluster.sbatch(f"--gres=gpu:{count} -t 5", "true") for count in (8, 4))
    assert small.wait() == "COMPLETED"
    assert (large.state, large["Reason"]) == ("PENDING", "QOSMaxGRESPerJob")
    until(lambda: "gres/gpu=4" in head.sh(f"sacct -nX -j {small.id} -o AllocTRES%80"))
    failed = cluster.sbatch("-t 5", "exit 3")
    assert failed.wait() == "FAILED"
    script = f"from gpuops.jobs import queue; print(*queue._entry(queue._accounted('{failed.id}')[0])[-5:-2])"
    until(lambda: "3:0 00:05:00" in head.sh(f'PYTHONPATH=/opt/gpuops/current/lib python3 -c "{script}"', check=False))
    assert json.loads(head.sh(f"gpuops job {failed.id} --json", "user1"))["cause"] == "application"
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
    declare(users=[{"name": "user3", "uid": 2003, "ssh_keys": [key]}])
    options = ("--tags=users,pam_adopt", "--limit=head,gpu01,gpu02")
    original = cluster["gpu01"].sh("cat /etc/pam.d/sshd")
    # SSSD's rules end the stack with success for every local user.
    cluster["gpu02"].sh("DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends libpam-sss")
    assert "sufficient" in cluster["gpu02"].sh("grep pam_localuser /etc/pam.d/common-account")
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


def test_a_destroyed_head_is_rebuilt_from_a_nodes_copy_and_no_job_runs_twice(cluster, head, tmp_path, bystander):
    history = head.sh(HISTORY)
    queued = cluster.sbatch("--hold -t 5", "echo ran")
    running = cluster.hold("-w gpu02 -t 5", "echo ran")
    waiting = cluster.sbatch(f"-t 5 --dependency=afterany:{running.id}", "echo ran")
    cluster.play("backup", backup_directory=str(tmp_path / "backups"))
    (backup,) = (tmp_path / "backups").glob("*.tar.gz")
    assert (backup.stat().st_mode & 0o777, head.sh("ls /var/tmp | grep gpuops", check=False)) == (0o600, "")
    assert (
        subprocess.check_output("git init -q; git ls-files -o --exclude-standard '*.gz'", shell=True, cwd=tmp_path)
        == b""
    )
    assert "has a queue of its own" in cluster.refused(playbook="restore", restore_from=str(backup)).said
    later = cluster.sbatch("-t 5", "true")
    assert (running.release(), waiting.wait(), later.wait()) == ("COMPLETED",) * 3

    machines.remove("head")
    backup.unlink()
    cluster.start_machine("head", head.address)
    assert "run the playbook restore" in cluster.refused().said
    assert cluster["gpu01"].run(f"cat {KEPT}", "user1").rc != 0
    said = cluster.play("restore", restore_from=f"gpu01:{KEPT}").said

    assert f"since they may have run after it: {running.id}, {waiting.id}." in said
    assert "gres/gpu=4" in history
    assert head.sh(HISTORY) == history
    head.sh(f"scontrol release {queued.id}")
    assert (queued.wait(), queued.output) == ("COMPLETED", "ran")
    assert int(cluster.sbatch("-t 5", "true").id) > int(later.id)
    for job in (running, waiting):
        assert (job.state, job["Priority"], job.output.count("ran")) == ("PENDING", "0", 1)
    head.sh(f"scontrol update JobId={waiting.id} Dependency=; scontrol release {waiting.id}", "user1")
    assert (waiting.wait(), waiting.output) == ("COMPLETED", "ran\nran")


def test_the_history_moves_to_an_outside_database_which_outlives_the_head(cluster, head, declare, tmp_path, bystander):
    password = "p@ss;w=rd$%{x}"
    server = cluster.start_machine("db", "10.77.0.40")
    server.write("/etc/mysql/mariadb.conf.d/70-site.cnf", "[mysqld]\nbind-address=10.77.0.40\nport=3307\n")
    server.sh("apt-get update -qq && apt-get install -qq --no-install-recommends mariadb-server")
    server.write("grant.sql", f"CREATE DATABASE jobs; GRANT ALL ON jobs.* TO keeper IDENTIFIED BY '{password}'")
    server.sh("systemctl start mariadb; mariadb <grant.sql")
    history = head.sh(HISTORY)
    head.sh(f"mariadb-dump slurm_acct_db | mariadb -h{server.address} -P3307 -ukeeper -p'{password}' jobs")

    declare(accounting_database={"host": server.address, "port": 3307, "name": "jobs", "user": "keeper"})
    options = ("--tags=accounting", "--limit=head", "--diff", "-vvv")
    wrong = cluster.refused(*options, accounting_password="mistyped")
    assert ("Access denied for user 'keeper'" in wrong.said, wrong.changes) == (True, {})
    declare(accounting_password=password)
    assert "SET GLOBAL innodb_snapshot_isolation=OFF" in cluster.refused(*options).said
    server.sh("mariadb -e 'SET GLOBAL innodb_snapshot_isolation=OFF'")
    assert password not in cluster.site(*options).said
    head.sh("systemctl disable --now mariadb")
    assert head.sh(HISTORY) == history
    assert cluster.site(*options).changes == {}

    cluster.play("backup", backup_directory=str(tmp_path))
    later = cluster.sbatch("--gres=gpu:3 -t 5", "true")
    history = until(lambda: (text := head.sh(HISTORY)) and f"\n{later.id}|" in text and text)
    machines.remove("head")
    cluster.start_machine("head", head.address)
    cluster.play("restore", restore_from=str(next(tmp_path.glob("*.tar.gz"))))
    assert set(history.splitlines()) - set(head.sh(HISTORY).splitlines()) == set()
    assert not head.exists("/usr/sbin/mariadbd")
    assert int(cluster.sbatch("-t 5", "true").id) > int(later.id)
    back = cluster.site(*options, "--check", accounting_database=None)
    assert ("write /etc/slurm/slurmdbd.conf" in back.changes["head"], password in back.said) == (True, False)


def test_slurm_goes_to_another_release_only_by_its_playbook(cluster, head, declare, tmp_path, bystander):
    # Debian testing has the only newer packages. Its lists expire in a week, which a caching mirror may miss.
    for machine in cluster:
        machine.write("/etc/apt/apt.conf.d/00lab-age", 'Acquire::Check-Valid-Until "false";\n')
    key = head.sh("cat /etc/apt/trusted.gpg.d/debian-archive-trixie-automatic.asc")
    history, queued = head.sh(HISTORY), cluster.sbatch("--hold -t 5", "echo ran")
    step = f"srun --container-image={make_image(head)} sh -c 'echo $FROM_IMAGE'"
    contained = cluster.sbatch("--hold -t 5", f"echo $({step}) $(srun --version | grep -o 26.05)")
    declare(
        slurm_version="26.05",
        slurm_repository={"url": "http://deb.debian.org/debian", "suite": "forky", "components": ["main"], "key": key},
        backup_directory=str(tmp_path),
    )
    pyxis = [{"file": str(BUILT / "repository/files/nvslurm-plugin-pyxis_0.24.0-26.05.deb")}]
    assert "site never changes the release" in cluster.refused().said
    assert "gpuops_slurm_upgrade=true" in cluster.refused(playbook="upgrade_slurm").said
    assert "needs all hosts" in cluster.refused("--limit=head", playbook="upgrade_slurm", slurm_upgrade=True).said
    assert "built for Slurm 24.11" in cluster.refused(playbook="upgrade_slurm", slurm_upgrade=True).said
    assert head.sh("sinfo --version") == "slurm-wlm 24.11.5"

    with ThreadPoolExecutor() as pool:
        upgrade = pool.submit(cluster.play, "upgrade_slurm", slurm_upgrade=True, pyxis_packages=pyxis)
        until(lambda: upgrade.done() or head.run("scontrol show reservation gpuops-upgrade").rc == 0, 300)
        until(lambda: head.run(f"scontrol release {contained.id}").rc == 0, 600)  # the controller stops for a while
        upgrade.result()
    assert (contained.wait(), contained.output) == ("COMPLETED", "yes 26.05")
    assert len(list(tmp_path.glob("*.tar.gz"))) == 1
    assert {version[:5] for version in head.sh("sinfo --noheader --Node --format=%v").split()} == {"26.05"}
    assert set(history.splitlines()) < set(head.sh(HISTORY).splitlines())
    head.sh(f"scontrol release {queued.id}")
    assert (queued.wait(), queued.output) == ("COMPLETED", "ran")
    assert "NCCL_INSPECTOR_ENABLE=1" in cluster.srun("-t 5 --gres=gpu:1 --nccl-inspector env")
    assert cluster.site(pyxis_packages=pyxis).changes == {}
