"""A node that fails repairs itself, with nobody typing."""

import json
import tarfile

import pytest

from harness.hooks import Hooks
from harness.repairs import FAILS_ONCE
from harness.waiting import until
from lab import machines

BOOT = "cat /proc/sys/kernel/random/boot_id"
CURED_BY_RESET = [("reset", True), ("proof", True), ("resume", True)]


def test_the_job_moves_and_the_node_reboots_once_its_neighbour_has_ended(cluster, head, gpu01, repairs, prometheus):
    job = cluster.sbatch("--gres=gpu:1 -x gpu02", FAILS_ONCE).says("pid")
    dependent = cluster.sbatch(f"--dependency=afterok:{job.id}", "true")
    neighbour, before = cluster.hold("-w gpu01 --gres=gpu:1", "cuda-app 300 &"), gpu01.sh(BOOT)
    gpu01.fault("xid79", 0)
    until(lambda: job["Restarts"] == "1")
    head.sh(f"scontrol update JobId={job.id} ExcNodeList=")
    assert cluster.node("gpu01").startswith("draining gpuops: GPU 0 (0000:18:00.0) Xid 79")
    assert (job.wait(), dependent.wait()) == ("COMPLETED", "COMPLETED")
    (line,) = (line for line in job.output.splitlines() if "hardware fault" in line)
    assert all(words in line for words in ("gpu01", "GPU 0", "Xid 79", "requeued"))
    assert [line for line in job.output.splitlines() if line.startswith("run on")] == ["run on gpu01", "run on gpu02"]

    assert gpu01.sh(BOOT) == before
    assert (neighbour.release(), neighbour["Restarts"], "gpuops" in neighbour.output) == ("COMPLETED", "0", False)
    repairs.await_repaired("gpu01")
    (incident,) = repairs.of("gpu01")
    assert (repairs.steps("gpu01"), gpu01.sh(BOOT) != before) == ([("reboot", True), *CURED_BY_RESET[1:]], True)
    assert ([hit["id"] for hit in incident["jobs"]], bool(incident["faults"][0]["serial"])) == ([int(job.id)], True)
    prometheus.shows('gpuops:week_incidents:count{node="gpu01",outcome="repaired"} == 1')


def test_a_reset_cures_xid_119_twice_and_then_the_node_stays_out(cluster, gpu01, repairs):
    before = gpu01.sh(BOOT)
    for count in (1, 2):
        gpu01.fault("xid119", 3)
        repairs.await_repaired("gpu01", count)
        assert repairs.steps("gpu01") == CURED_BY_RESET
    gpu01.fault("xid119", 3)
    repairs.await_next("gpu01", "repeat offender")
    assert (repairs.steps("gpu01"), gpu01.sh(BOOT)) == ([("bundle", True), ("stop", True)], before)
    bundle = repairs.latest("gpu01")["steps"][0]["detail"]
    assert (bundle in cluster.node("gpu01"), "node.json" in gpu01.sh(f"tar tf {bundle}")) == (True, True)


def test_a_fault_that_survives_a_reset_and_a_reboot_keeps_the_node_out(cluster, gpu01, repairs):
    gpu01.write("/etc/gpuops/repair-script", '#!/bin/sh\necho "$GPUOPS_NODE $GPUOPS_FAULT" >>/home/tickets', "700")
    gpu01.sh("rm -f /home/tickets")
    repairs.set(gpu01, has_script=True)
    for kind in ("noreset", "wrong-sums", "xid119"):
        gpu01.fault(kind, 2)
    repairs.await_next("gpu01", "A person must act")
    given_up = [
        ("reset", False),
        ("reboot", True),
        ("proof", False),
        ("bundle", True),
        ("script", True),
        ("stop", True),
    ]
    assert repairs.steps("gpu01") == given_up
    assert "tried a reset and a reboot; the site's script ran; send /var/log/gpuops/bundles/" in cluster.node("gpu01")
    gpu01.sh("/opt/gpuops/current/bin/hook; /opt/gpuops/current/bin/service repair", check=False)
    assert (repairs.steps("gpu01"), cluster.node("gpu01")[:31]) == (given_up, "drained gpuops: needs a person:")
    assert gpu01.sh("cat /home/tickets").startswith("gpu01 GPU 2")


def test_a_persons_drain_stays_and_an_applications_xid_does_nothing(cluster, head, gpu01, gpu02, repairs):
    head.sh("scontrol update NodeName=gpu02 State=DRAIN Reason='my cable'")
    gpu02.fault("xid119", 0)
    job = cluster.hold("-w gpu01 --gres=gpu:1", "trap 'exit 1' EXIT")
    gpu01.fault("xid13", 0)
    assert (job.release(), job["Restarts"], repairs.of("gpu01")) == ("FAILED", "0", [])
    assert not cluster.node("gpu01").startswith("drain")
    repairs.await_next("gpu02", "repair does not touch it")
    assert (cluster.node("gpu02"), repairs.steps("gpu02")) == ("drained my cable", [])


@pytest.mark.long
def test_a_reset_that_does_nothing_leads_to_a_reboot(gpu01, repairs):
    gpu01.fault("noreset", 0)
    gpu01.fault("xid119", 0)
    repairs.await_repaired("gpu01")
    assert repairs.steps("gpu01") == [("reset", False), ("reboot", True), *CURED_BY_RESET[1:]]


@pytest.mark.long
def test_a_gpu_that_is_gone_after_the_reboot_leaves_the_node_drained(cluster, gpu01, repairs):
    gpu01.fault("missing", 7)
    repairs.await_next("gpu01", "A person must act")
    assert repairs.steps("gpu01") == [("reboot", True), ("proof", False), ("bundle", True), ("stop", True)]
    assert "needs a person: GPU 7" in cluster.node("gpu01")
    gpu01.fault("clear")
    machines.reboot("gpu01")
    repairs.await_repaired("gpu01")


@pytest.mark.long
@pytest.mark.parametrize("fault", ["ecc", "sxid"])
def test_faults_that_only_nvml_or_a_switch_reports_are_cured_by_a_reset(cluster, gpu01, repairs, hooks_paused, fault):
    gpu01.fault(fault, 1)
    repairs.await_repaired("gpu01")
    assert repairs.steps("gpu01") == CURED_BY_RESET


@pytest.fixture
def hooks_paused(cluster):
    hooks = Hooks(cluster, ["gpu01"])
    hooks.pause(watcher_too=False)
    yield
    hooks.unpause()


@pytest.mark.long
@pytest.mark.parametrize(
    ("settings", "why"),
    [({"furthest": "reset"}, "gpuops_repair is reset"), ({"other_duty": "a login node"}, "also a login")],
)
def test_a_node_that_may_not_reboot_says_so_and_comes_back_once_a_person_has(cluster, gpu01, repairs, settings, why):
    repairs.set(gpu01, **settings)
    before = gpu01.sh(BOOT)
    gpu01.fault("xid79", 0)
    repairs.await_next("gpu01", why)
    assert ("reboot it yourself" in cluster.node("gpu01"), gpu01.sh(BOOT)) == (True, before)
    machines.reboot("gpu01")
    repairs.await_repaired("gpu01")


@pytest.mark.long
def test_no_repair_starts_without_the_controller(cluster, head, gpu01, repairs):
    head.sh("systemctl stop slurmctld")
    try:
        gpu01.sh("/opt/standins/run fault xid119 0")
        until(lambda: "waits for an answer" in gpu01.sh("cat /var/lib/gpuops/incidents.json", check=False), 120)
        assert json.loads(gpu01.sh("cat /var/lib/gpuops/incidents.json"))["incidents"][0]["steps"] == []
    finally:
        head.sh("systemctl start slurmctld")
    repairs.await_repaired("gpu01")


@pytest.mark.long
@pytest.mark.parametrize("step", ["reset", "proof"])
def test_repair_goes_on_after_the_node_dies_in_a_step(gpu01, repairs, step):
    gpu01.fault("xid119", 0)
    until(lambda: f"at the step {step}" in gpu01.sh("cat /var/lib/gpuops/incidents.json", check=False))
    gpu01.hang_up()
    machines.reboot("gpu01", crash=True)
    repairs.await_repaired("gpu01")
    assert len(repairs.of("gpu01")) == 1


@pytest.mark.long
def test_the_history_is_in_the_backup_and_comes_back_to_a_node_that_lost_it(cluster, gpu01, repairs, tmp_path):
    gpu01.fault("xid119", 0)
    repairs.await_repaired("gpu01")
    cluster.play("backup", backup_directory=str(tmp_path))
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as backup:
        stored = json.load(backup.extractfile("incidents/gpu01.json"))
    gpu01.sh("echo '{' >/var/lib/gpuops/incidents.json; systemctl restart gpuops-watcher")
    until(lambda: "repaired" in gpu01.sh("cat /var/lib/gpuops/incidents.json", check=False))
    assert json.loads(gpu01.sh("cat /var/lib/gpuops/incidents.json")) == stored
