"""Two heads, each of which dies in turn. The tests build on one another."""

import contextlib
import json
import time

import pytest

from harness.booting import ADDRESS, NAME, boot
from harness.lab_settings import SLURM_CONF
from harness.repairs import Repairs
from harness.waiting import until
from lab import machines
from lab.layout import INVENTORY

pytestmark = pytest.mark.usefixtures("in_sequence")
QUICKLY = "--timeout=2"


def in_charge(machine):
    """By its own log, which says each time that it takes charge or stands by."""
    said = machine.sh("grep -o -e 'Running as primary' -e 'running in background mode' /var/log/slurm/slurmctld.log")
    return machine.infra.service("slurmctld").is_running and said.endswith("primary")


def await_one_in_charge(cluster):
    def roles():
        return [in_charge(cluster[name]) for name in ("head", "head2")], cluster.head.sh(
            "scontrol ping", check=False
        ).count("is UP")

    until(lambda: roles() == ([True, False], 2), 90, roles)


@contextlib.contextmanager
def working_on(cluster, name):
    before, cluster.head = cluster.head, cluster[name]
    try:
        yield cluster.head
    finally:
        cluster.head = before


def kill(cluster, name):
    cluster[name].sh("sync")
    cluster[name].hang_up()
    machines.power_off(name, crash=True)


def only_unreachable(run):
    assert "failed=1" not in run.output, run.output[-6000:]
    assert ("UNREACHABLE" in run.output, "Release the lock" in run.output) == (True, True), run.output[-6000:]
    return run


@pytest.fixture
def queue(cluster):
    """A job that runs through the test, and one that waits for it."""
    with working_on(cluster, "gpu02"):
        running = cluster.hold("-w gpu01 --gres=gpu:1")
        waiting = cluster.sbatch(f"-w gpu01 --dependency=afterok:{running.id}", "echo ran")
    yield running, waiting
    assert (running.release(), running["Restarts"], waiting.wait()) == ("COMPLETED", "0", "COMPLETED")


def test_a_directory_that_only_one_head_sees_is_refused(cluster, head, queue):
    await_one_in_charge(cluster)
    run = cluster.refused("--tags=slurm", "--limit=head", slurm_conf={**SLURM_CONF, "StateSaveLocation": "/srv/local"})
    assert ("head2 does not see what the first head has written" in run.said, run.changes) == (True, {})


def test_the_first_head_dies_under_jobs_and_nothing_is_lost(cluster, head, queue, tmp_path):
    before = cluster.sbatch("--gres=gpu:1", "true")
    assert before.wait() == "COMPLETED"
    with working_on(cluster, "head2") as head2:
        ends_meanwhile = cluster.hold("-w gpu02 --gres=gpu:1")
        time.sleep(6)  # Slurm saves its state within five seconds
        kill(cluster, "head")
        killed = time.monotonic()
        head2.sh(f"touch go-{ends_meanwhile.id}", "user1")
        submit = "sbatch --parsable --gres=gpu:1 --wrap 'echo started'"  # Slurm hangs up on it at the takeover
        new = cluster.job(until(lambda: head2.sh(submit, "user1", check=False), 80)).says("started")
        print(f"a new job started {time.monotonic() - killed:.0f} s after the first head died")
        assert time.monotonic() - killed < int(cluster.setting("SlurmctldTimeout").split()[0]) + 60
        assert (ends_meanwhile.wait(), new.wait()) == ("COMPLETED", "COMPLETED")
        assert [job.state for job in queue] == ["RUNNING", "PENDING"]

        cluster["gpu02"].sh("/opt/standins/run fault xid119 0")
        until(lambda: cluster.node("gpu02").startswith("drain"))
        Repairs(cluster).await_repaired("gpu02")
        status = head2.run("gpuops status", "user1")
        assert (status.rc, "slurmctld on head does not answer" in status.stdout, "repaired" in status.stdout) == (
            1,
            True,
            True,
        )
        assert json.loads(head2.sh(f"gpuops job {new.id} --json", "user1"))["cause"] == "completed"

        assert only_unreachable(cluster.attempt("site", QUICKLY)).changes == {}
        booted = tmp_path / "booted.ini"
        booted.write_text(f"[slurm_booted]\n{NAME} ansible_host={ADDRESS} gpuops_like=gpu01\n[failover]\n{NAME}\n")
        cluster.inventories.append(booted)
        cluster.site(QUICKLY, "--tags=slurm", "--limit=head2")
        boot(cluster, heads=[head, head2])
        cluster.await_idle(NAME)
        on_new_node = cluster.hold(f"-w {NAME}")
        said = cluster.play("backup", QUICKLY, backup_directory=str(tmp_path)).said
        assert "lacks the accounting database" in said
        cluster.play("verify", QUICKLY, "--limit=gpu02")

    machines.reboot("head")
    await_one_in_charge(cluster)
    assert (on_new_node.release(), NAME in head.sh("cat /etc/slurm/slurm.conf")) == ("COMPLETED", True)
    ended = {job.id: "COMPLETED" for job in (before, ends_meanwhile, new, on_new_node)}
    expected = {**ended, queue[0].id: "RUNNING", queue[1].id: "PENDING"}

    query = f"sacct -anPX -o JobID,State -j {','.join(expected)}"

    def accounted():
        return dict(line.split("|") for line in head.sh(query, check=False).splitlines())

    until(lambda: accounted().items() >= expected.items(), what=accounted)
    assert Repairs(cluster).latest("gpu02")["outcome"] == "repaired"
    machines.remove(NAME)
    cluster.inventories.remove(booted)


def test_a_change_while_the_second_head_is_down_reaches_it_when_it_returns(cluster, queue):
    kill(cluster, "head2")
    run = only_unreachable(cluster.attempt("site", QUICKLY, "--tags=slurm", slurm_conf_lines=["MaxArraySize=77"]))
    assert ("head2 was not brought up to date" in run.said, cluster.setting("MaxArraySize")) == (True, "77")
    machines.reboot("head2")
    await_one_in_charge(cluster)
    assert "MaxArraySize=77" in cluster["head2"].sh("cat /etc/slurm/slurm.conf")


def test_going_to_one_head_and_back_keeps_the_jobs(cluster, head, queue):
    two_heads, one_head = INVENTORY.read_text(), INVENTORY.with_name("one-head.ini")
    one_head.write_text(two_heads.partition("[failover:")[0].replace("head2 ", "# "))
    cluster.inventories[0] = one_head
    try:
        cluster.site("--tags=slurm")
    finally:
        cluster.inventories[0] = INVENTORY
        one_head.unlink()
    assert (cluster.setting("StateSaveLocation"), head.sh("scontrol ping").count(" is ")) == (
        "/var/lib/slurm/slurmctld",
        1,
    )
    assert cluster["head2"].run("systemctl start slurmctld").rc != 0
    assert head.sh("find /var/lib/gpuops -maxdepth 1 -type l; ls /var/lib/gpuops/incidents").split()[0] == "gpu02.json"
    later = cluster.sbatch("--hold", "true")
    cluster.site("--tags=slurm")
    await_one_in_charge(cluster)
    assert [job.state for job in (*queue, later)] == ["RUNNING", "PENDING", "PENDING"]
    assert cluster.site("--tags=slurm").changes == {}


def test_a_lost_first_head_is_rebuilt_and_the_queue_goes_on(cluster, head, queue, tmp_path):
    cluster.play("backup", backup_directory=str(tmp_path))
    history = head.sh("sacct -anPX -s CD -S now-1hour -E now -o JobID")
    with working_on(cluster, "head2") as head2:
        later = cluster.sbatch("--begin=now+1hour", "true")
        machines.remove("head")
        until(lambda: head2.sh(f"squeue -h -j {later.id}", check=False))  # its second takeover
    cluster.start_machine("head", head.address)
    assert "run the playbook restore" in cluster.refused("--limit=head").said
    cluster.play("restore", restore_from=str(next(tmp_path.glob("*.tar.gz"))))
    await_one_in_charge(cluster)
    assert (later.state, later["Reason"]) == ("PENDING", "BeginTime")
    assert head.sh("sacct -anPX -s CD -S now-1hour -E now -o JobID") == history
