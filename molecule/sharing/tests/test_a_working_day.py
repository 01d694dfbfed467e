"""A day of two teams, and what the administrator sees the next morning. The tests build on one another."""

import json
import time

import pytest

from harness.repairs import FAILS_ONCE, Repairs
from harness.waiting import until
from lab.layout import CHECKOUT
from support.manual import blocks

pytestmark = pytest.mark.usefixtures("in_sequence")
SWEEP = """#!/bin/sh
#SBATCH --nodes=2
echo "run ${SLURM_RESTART_COUNT:-0}"
[ "$SLURM_RESTART_COUNT" ] || srun cuda-app 600
"""


def status(head, user="root"):
    return json.loads(head.sh("gpuops status --json", user, check=False))


def usage(head, options="", user="root"):
    return json.loads(head.sh(f"gpuops usage --json {options}", user, check=False))


def by_sacct(head, since, until_then):
    """GPU hours by account, from sacct's own cutting of the jobs to the period."""
    times = f"-S $(date -d @{since} +%FT%T) -E $(date -d @{until_then} +%FT%T)"
    found = {}
    for line in head.sh(f"sacct -anPXD --truncate {times} -o Account,ElapsedRaw,AllocTRES").splitlines():
        account, seconds, tres = line.split("|")
        gpus = dict(item.split("=") for item in tres.split(",") if item).get("gres/gpu", 0)
        found[account] = found.get(account, 0) + int(gpus) * int(seconds) / 3600
    return {account: hours for account, hours in found.items() if hours}


def test_a_healthy_cluster_takes_three_lines(cluster, head):
    until(lambda: head.run("gpuops status", "user1").rc == 0, what=lambda: head.sh("gpuops status", check=False))
    lines = head.sh("gpuops status", "user1").splitlines()
    assert (len(lines), lines[1]) == (3, "16 GPUs: 0 in use, 16 idle, 0 out.")
    assert cluster.site("--tags=accounting", "--limit=head").changes == {}


def test_the_team_that_has_used_less_of_its_share_goes_first(cluster, head):
    """user1 has used GPUs and one CPU. user2 has used many CPUs for longer, which counts for less."""
    used = [cluster.sbatch("--gres=gpu:8 -c1", "cuda-app 4"), cluster.sbatch("-c12", "sleep 6", "user2")]
    assert [job.wait() for job in used] == ["COMPLETED"] * 2
    blocker = cluster.hold("-N2 --exclusive --gres=gpu:8")
    earlier, later = (
        cluster.sbatch("-N2 --gres=gpu:8", "echo holding; cuda-app 3", user) for user in ("user1", "user2")
    )
    head.sh("scontrol reconfigure")  # or Slurm would take five minutes to update the shares
    until(lambda: int(later["Priority"]) > int(earlier["Priority"]), what=lambda: head.sh("sshare -a; sprio -l"))
    blocker.release()
    assert (earlier.wait(), later.wait()) == ("COMPLETED", "COMPLETED")
    assert later["StartTime"] < earlier["StartTime"]


def test_an_urgent_job_preempts_a_scavenger_job_which_keeps_its_output(cluster, head):
    head.write("sweep.sh", SWEEP, user="user1")
    head.write("demo.sh", "#!/bin/sh\ncuda-app 2\n", user="user1")
    shares, queues = blocks("sh", [CHECKOUT / "docs/sharing.md"])
    scavenge, hurry = queues.splitlines()
    assert "speech" in head.sh(shares, "user1")
    scavenger = cluster.job(head.sh(scavenge, "user1").split()[-1]).says("pid")
    urgent = cluster.job(head.sh(hurry, "user1").split()[-1])
    assert (urgent.wait(), scavenger.wait(), scavenger["Restarts"]) == ("COMPLETED", "COMPLETED", "1")
    assert [line for line in scavenger.output.splitlines() if line.startswith("run ")] == ["run 0", "run 1"]
    assert head.run("sbatch --qos=urgent --time=5:00:00 demo.sh", "user1").rc != 0
    assert json.loads(head.sh(f"gpuops job {scavenger.id} --json"))["runs"][0]["cause"] == "preempted"


def test_status_shows_each_event_of_the_day(cluster, head):
    repairs, gpu02 = Repairs(cluster), cluster["gpu02"]
    idle = cluster.hold("-w gpu01 --gres=gpu:2", user="user2")
    busy = cluster.hold("-w gpu01 --gres=gpu:2", "cuda-app 600 &", user="user2")
    array = cluster.sbatch("-w gpu01 --gres=gpu:1 --array=1-3", "cuda-app 4")
    hit = cluster.sbatch("-w gpu02 --gres=gpu:4", FAILS_ONCE).says("pid")
    time.sleep(3)
    gpu02.fault("xid119", 0)
    repairs.await_repaired("gpu02")
    assert (hit.wait(), array.wait()) == ("COMPLETED", "COMPLETED")
    idle.says("have done nothing for 15 seconds")
    head.sh("scontrol update NodeName=gpu01 State=DRAIN Reason='new fans on Friday'")
    until(lambda: status(head)["jobs"])
    assert head.run("gpuops status").rc == 0, head.sh("gpuops status", check=False)

    gpu02.fault("remap", 1)
    repairs.await_next("gpu02", "A person must act")
    found, text = status(head, "user1"), head.run("gpuops status", "user1")
    print(text.stdout)
    by_person, broken = found["nodes"]
    assert (text.rc, found["gpus"]["in_use"], found["gpus"]["out"], found["missing"]) == (1, 4, 12, [])
    assert (by_person["state"], by_person["reason"], by_person["needs_a_person"]) == (
        "draining",
        "new fans on Friday",
        False,
    )
    assert (broken["state"], broken["needs_a_person"], "to support" in broken["next"]) == ("drained", True, True)
    cured, incurable = broken["incidents"]
    assert (cured["outcome"], cured["tried"], cured["jobs"]) == (
        "repaired",
        ["reset"],
        [{"id": int(hit.id), "requeued": True}],
    )
    assert (incurable["outcome"], 0 <= broken["since"] - incurable["started"] < 10) == ("open", True)
    assert found["repeat_offenders"] == [{"node": "gpu02", "incidents": 2}]
    assert [(job["job"], job["user"], job["idle_gpus"]) for job in found["jobs"]] == [(idle.id, "user2", 2)]
    assert found["preempted"]["count"] == 1
    assert ("have done nothing" in busy.output, idle.state) == (False, "RUNNING")


def test_usage_agrees_with_sacct_also_where_the_period_cuts_jobs(cluster, head):
    now = int(time.time())
    until(lambda: usage(head)["until"] >= now and not usage(head)["missing"], what=lambda: usage(head))
    first = min(map(int, head.sh("SLURM_TIME_FORMAT=%s sacct -anXD -S now-1hour -s R -E now -o Start").split()))
    for since, end in ((first - 10, now), (first + (now - first) // 3, now - 25)):
        period = f"--since $(date -d @{since} +%FT%T) --until $(date -d @{end} +%FT%T)"
        ours = {row["name"]: row["gpu_hours"] for row in usage(head, f"--by account {period}")["rows"]}
        print(ours, by_sacct(head, since, end))
        assert ours == pytest.approx(by_sacct(head, since, end), rel=0.01)
    print(head.sh("gpuops usage"))
    whole = usage(head)
    rows = {row["name"]: row for row in whole["rows"]}
    assert (rows["user1"]["lost_gpu_hours"] > 0, rows["user2"]["lost_gpu_hours"]) == (True, 0)
    since = head.sh("sacct -nPX -u user2 -S now-1hour -o Start").split()[-2]  # of its idle job, before its busy one
    (two_jobs,) = usage(head, f"--since {since}", "user2")["rows"]
    assert 2 * 15 / 3600 <= two_jobs["idle_gpu_hours"] < 0.6 * two_jobs["gpu_hours"]
    assert (whole["cluster"]["faults"], 0 < whole["cluster"]["availability"] < 1) == (2, True)
    assert [row["name"] for row in usage(head, user="user2")["rows"]] == ["user2"]
    Repairs(cluster).wipe()


def test_an_idle_job_is_cancelled_where_the_site_asks_and_never_without_readings(cluster, head):
    cluster.site("--tags=usage", "--limit=head", idle_cancel_qos=["scavenger"], idle_grace_seconds=5)
    cluster["gpu02"].sh("systemctl stop dcgm-exporter")
    try:
        unread = cluster.hold("-w gpu02 --gres=gpu:1 --qos=scavenger")
        spared = cluster.hold("-w gpu01 --gres=gpu:1")
        doomed = cluster.hold("-w gpu01 --gres=gpu:1 --qos=scavenger")
        assert (doomed.wait(), "it is cancelled in 5 seconds" in doomed.output) == ("CANCELLED", True)
        assert (spared.state, unread.state, unread.output) == ("RUNNING", "RUNNING", "holding")
    finally:
        cluster["gpu02"].sh("systemctl start dcgm-exporter")


def test_accounting_leads_to_the_first_error_in_the_files_that_srun_names(cluster, head):
    errors = (
        "torch.distributed.DistBackendError: NCCL error, remote process exited",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 200.00 GiB.",
    )
    script = f"[ $SLURM_PROCID = 0 ] && echo '{errors[0]}' || echo '{errors[1]}'; exit 1\n"
    head.write("task.sh", script, user="user1")
    job = cluster.sbatch("-n2", "srun --output 'slurm-%j.%t.log' sh task.sh")
    assert (job.wait(), "CUDA" in job.output) == ("FAILED", False)
    until(lambda: head.sh(f"sacct -nP -j {job.id}.0 -o State") == "FAILED")
    causes = [json.loads(head.sh(f"gpuops job {job.id} --json", user))["cause"] for user in ("user1", "user2")]
    assert causes == ["gpu-oom", "unknown"]


def test_a_source_that_does_not_answer_is_named(head):
    head.sh("systemctl stop prometheus")
    try:
        answer = head.run("gpuops status")
    finally:
        head.sh("systemctl start prometheus")
    assert (answer.rc, "Prometheus at" in answer.stdout, "0 alerts" in answer.stdout) == (1, True, False)


def test_what_a_qos_was_given_can_be_cleared(cluster, head):
    names = ("Preempt", "Flags", "UsageFactor", "GraceTime", "PreemptMode", "PreemptExemptTime")
    given = dict(zip(names, (["scavenger"], "NoReserve,DenyOnLimit", 0.25, "00:02:00", "cancel", 90)))
    for limits, shown in (
        (given, "scavenger|DenyOnLimit,NoReserve|0.250000|00:02:00|cancel|00:01:30"),
        (dict.fromkeys(names), "||1.000000|00:00:00|cluster|"),
    ):
        task = {"gpuops.slurm.slurm_accounts": {"qos": [{"name": "trial", "limits": limits}]}}
        run = cluster.own_play(hosts="head", become=True, tasks=[task, task])
        assert [bool(result["changes"]) for result in run.results] == [True, False]
        assert head.sh(f"sacctmgr -nP show qos trial format={','.join(names)}") == shown
