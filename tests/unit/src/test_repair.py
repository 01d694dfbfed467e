"""The decisions of repair, without a lab."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuops import files
from gpuops.errors import Failure
from gpuops.findings import FAIL, REBOOT, RESET, RESET_ALL, SERVICE, UNKNOWN, WAIT, Finding, Gpu
from gpuops.health import host, kernel_rules, storage
from gpuops.hooks import diagnosis
from gpuops.incidents import history, model, verdict
from gpuops.incidents.policy import Policy
from gpuops.programs import Result
from gpuops.repair import ladder, limit, peers, registry, steps
from gpuops.settings import Settings
from gpuops.slurm import Node

GPU, DAY = Gpu(0, "0000:18:00.0"), 86400
REBOOTS = Policy(furthest="reboot")


def incident(remedy=RESET, *, at=100 * DAY, xid=119, outcome=None, uuid="GPU-a"):
    made = model.begin(at)
    finding = GPU.finding(FAIL, f"Xid {xid}", remedy, xid)
    model.add_faults(made, [model.fault_of(finding, {GPU.pci: {"uuid": uuid}}, at, under_load=False)])
    if outcome:
        model.close(made, outcome, at + 60)
    return made


def walk(made, policy, results, offender=False):
    """The steps that repair takes, if each has the next of these results."""
    results = iter(results)
    while name := ladder.next_step(made, policy, offender=offender):
        made["steps"].append(
            {"name": name, "started": 1, "ended": 2, "boot": "a", "ok": next(results, False), "detail": ""}
        )
        if name == "resume":
            break
    return " ".join(step["name"] for step in made["steps"])


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("NVRM: Xid (PCI:0000:18:00): 79, pid=1, name=a, GPU has fallen off the bus.", REBOOT),
        ("NVRM: Xid (PCI:0000:18:00): 119, pid=1, name=Reboot, Timeout", RESET),
        ("NVRM: Xid (PCI:0000:18:00): 54, auxiliary power", SERVICE),
        (
            "NVRM: Xid (PCI:0000:18:00): 154, recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)",
            REBOOT,
        ),
        (
            "NVRM: Xid (PCI:0000:18:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)",
            RESET,
        ),
        ("nvidia-nvswitch0: SXid (PCI:0000:07:00.0): 20034, Fatal, Link 3 LTSSM Fault Up", RESET_ALL),
        *((f"NVRM: Xid (PCI:0000:18:00): {code}, pid=1, name=a, text", None) for code in (13, 31, 43, 63, 94)),
    ],
)
def test_each_xid_has_nvidias_remedy(line, remedy):
    assert [event.remedy for event in kernel_rules.events([line])] == [remedy]


@pytest.mark.parametrize(
    ("remedy", "policy", "results", "steps"),
    [
        (RESET, REBOOTS, [True, True], "reset proof resume"),
        (RESET, REBOOTS, [True, False, True, True], "reset proof reboot proof resume"),
        (RESET, REBOOTS, [True, None], "reset proof bundle stop"),
        (RESET, Policy(furthest="reset", has_script=True), [], "reset bundle script stop"),
        (REBOOT, REBOOTS, [True, False], "reboot proof bundle stop"),
        (REBOOT, REBOOTS._replace(other_duty="the controller"), [], "bundle stop"),
        (SERVICE, REBOOTS, [], "bundle stop"),
    ],
)
def test_the_mildest_step_comes_first(remedy, policy, results, steps):
    assert walk(incident(remedy), policy, results) == steps


@given(
    st.sampled_from([RESET, RESET_ALL, REBOOT, SERVICE]),
    st.builds(Policy, furthest=st.sampled_from(["reset", "reboot"]), other_duty=st.sampled_from(["", "x"])),
    st.lists(st.sampled_from([True, False, None])),
    st.booleans(),
)
def test_repair_ends_goes_no_further_than_allowed_and_resumes_only_after_a_proof(remedy, policy, results, offender):
    steps = walk(made := incident(remedy), policy, results, offender).split()
    may_reboot = policy.furthest == "reboot" and not policy.other_duty and not offender
    assert (steps.count("reboot") <= may_reboot, steps.count("reset") <= (not offender)) == (True, True)
    assert steps[-1] == "stop" or (steps[-2], made["steps"][-2]["ok"]) == ("proof", True)


@pytest.mark.parametrize(
    ("reason", "policy", "resumes", "held"),
    [
        ("gpuops: GPU 0", REBOOTS, 3, False),
        ("gpuops: repair: GPU 0; rebooting : Not responding", REBOOTS, 3, False),
        ("Kill task failed", REBOOTS, 3, False),
        ("Kill task failed (JobId=7 StepId=0)", REBOOTS, 3, False),
        ("Kill task failed twice, I am looking at it", REBOOTS, 3, True),
        ("Not responding to IPMI; ticket 12", REBOOTS, 3, True),
        ("my cable", REBOOTS, 3, True),
        ("gpuops: maintenance: rolling update", REBOOTS, 3, True),
        ("gpuops: GPU 0: resume it by hand", REBOOTS, 3, True),
        ("gpuops: GPU 0", REBOOTS, 0, True),
        ("gpuops: GPU 0", Policy(), 3, True),
    ],
)
def test_what_holds_repair_off(reason, policy, resumes, held):
    assert bool(ladder.held_off(Node(frozenset({"DRAIN"}), reason, 8, 8), policy, resumes, [])) == held


def test_repeat_offenders():
    def repaired(days_ago, **fault):
        return incident(at=(100 - days_ago) * DAY, outcome=model.REPAIRED, **fault)

    def offence(*earlier):
        return ladder.offence(incident(), earlier, REBOOTS)

    assert "back after 2 repairs" in offence(repaired(20), repaired(1))
    assert offence(repaired(40), repaired(1)) == offence(repaired(2, uuid="GPU-old"), repaired(1)) == ""
    others = [repaired(6 - day, xid=day + 1) for day in range(5)]
    assert ("5 times in seven days" in offence(*others), offence(*others[1:])) == (True, "")
    mended = incident(at=99.5 * DAY, outcome=model.BY_HAND)
    walk(mended, REBOOTS, [], offender=True)
    assert offence(repaired(2), repaired(1), mended) == ""


def test_the_limit_holds_until_a_person_lifts_it():
    assert [limit.default_limit(nodes) for nodes in (1, 4, 14, 15, 512)] == [2, 2, 2, 3, 102]
    failures = limit.Failures({})
    for node, now in (("a", 0), ("b", 3000), ("c", 3700), ("c", 3701)):
        failures = limit.with_failure(failures, node, 2, now)
    assert not failures.halted
    assert limit.with_failure(limit.with_failure(failures, "d", 2, 3702), "e", 2, 99999).halted


def test_a_damaged_limit_halts_repairs_and_only_root_lifts_it(node_paths):
    limit.save(limit.Failures({}))
    (node_paths.STATE / "incidents/limit").write_text("{")
    assert "damaged" in registry.answer_to(0, {"request": "may start"})["halted"]
    with pytest.raises(Failure, match="only root"):
        registry.answer_to(2001, {"request": "continue"})
    registry.answer_to(0, {"request": "continue"})
    assert registry.answer_to(0, {"request": "may start"}) == {"halted": ""}


def test_the_head_keeps_the_newer_copy_under_any_node_name(node_paths):
    old = incident()
    for copy in ({**old, "revision": 5, "next": "new"}, old):
        registry.answer_to(0, {"request": "store", "node": "../a", "incidents": [copy]})
    assert [its["next"] for its in registry.answer_to(0, {"request": "history"})["nodes"]["../a"]] == ["new"]
    assert [path.name for path in node_paths.STATE.iterdir()] == ["incidents"]


def test_a_fault_is_noted_once_with_the_jobs_that_it_hits(node_paths):
    for job, pci in ((1, GPU.pci), (2, "0000:2a:00.0")):
        record = {"job": job, "restart": 0, "started": time.time(), "gpus": [{"pci": pci}]}
        files.save(node_paths.RUNTIME / f"jobs/{job}/state.json", {"started": True, "record": record})
    history.note([Finding(FAIL, "/ has less than 5 MB free")])
    assert history.load() == []
    for count in ("", " (2 times)"):
        history.note([GPU.finding(FAIL, f"needs a reset{count}", RESET)])
    assert [(len(its["faults"]), [hit["id"] for hit in its["jobs"]]) for its in history.load()] == [(1, [1])]
    history.note([Finding(FAIL, "port mlx5_0:1 is DOWN", remedy=WAIT)])
    assert [hit["id"] for hit in history.load()[0]["jobs"]] == [1, 2]


def test_heat_hits_no_job_and_an_earlier_hit_hides_no_later_one(node_paths):
    record = {"job": 1, "restart": 0, "started": time.time(), "gpus": [{"pci": GPU.pci}]}
    files.save(node_paths.RUNTIME / "jobs/1/state.json", {"started": True, "record": record})
    history.note([GPU.finding(FAIL, "is slowed by the hardware because it is too hot", WAIT)])
    assert (history.load()[0]["jobs"], model.awaits_proof(history.load())) == ([], False)
    history.note([Finding(FAIL, "port mlx5_0:1 is DOWN", remedy=WAIT)])
    history.close(model.CLEARED)
    history.note([GPU.finding(FAIL, "Xid 119", RESET, 119)])
    assert "Xid 119" in model.hit_of(history.load(), 1, 0, record["started"])["fault"]
    assert model.awaits_proof(history.load())


@pytest.mark.parametrize(
    ("after_load", "under_load", "result"),
    [
        ([], [Finding(UNKNOWN, "DCGM's diagnostic did not run")], True),
        ([], [Finding(UNKNOWN, diagnosis.DID_NOT_END)], None),
        ([GPU.finding(FAIL, "is too hot", WAIT)], [], "waits"),
        ([GPU.finding(FAIL, "needs a reset", RESET)], [], False),
    ],
)
def test_what_a_proof_makes_of_its_tests(node_paths, monkeypatch, after_load, under_load, result):
    checks = iter([[], after_load])
    monkeypatch.setattr(steps.proof, "health", lambda *_, **__: next(checks))
    monkeypatch.setattr(steps.proof, "under_load", lambda *_: under_load)
    try:
        outcome = steps.prove({**incident(), "steps": [{"name": "proof", "started": 0}]}, Settings()).ok
    except steps.NotYet:
        outcome = "waits"
    assert outcome == result


def test_a_history_of_a_later_format_is_not_overwritten(node_paths):
    files.save(history.path(), {"format": 2})
    with pytest.raises(Failure, match="later gpuops"):
        history.note([GPU.finding(FAIL, "x", RESET)])
    assert json.loads(history.path().read_text()) == {"format": 2}


FAILED = verdict.Queued("7", "COMPLETING", "NonZeroExitCode", True, True, 5, "", "", 1, 1)


@pytest.mark.parametrize(
    ("changes", "requeue", "moved"),
    [
        ({}, "failed", True),
        ({}, "never", False),
        ({"reason": "None"}, "running", False),
        ({"reason": "TimeLimit", "comment": "autoresume"}, "failed", False),
        ({"reason": "OutOfMemory"}, "failed", False),
        ({"state": "FAILED"}, "failed", False),
        ({"is_batch": False}, "failed", False),
        ({"admin_comment": "gpuops-moved=1,2,5"}, "failed", True),
        ({"admin_comment": "gpuops-moved=0,1,2"}, "failed", False),
        ({"state": "RUNNING", "comment": "no-autoresume"}, "failed", False),
        ({"state": "RUNNING", "comment": "mps, AutoResume"}, "failed", True),
        ({"state": "RUNNING"}, "running", True),
        ({"state": "RUNNING", "may_requeue": False}, "running", False),
    ],
)
def test_which_jobs_are_moved(changes, requeue, moved):
    assert verdict.is_moved_now(FAILED._replace(**changes), requeue) == moved


def test_counting_a_move_keeps_the_sites_comment():
    assert verdict.with_this_move(FAILED._replace(admin_comment="paid gpuops-moved=2")) == "paid gpuops-moved=2,5"


def test_a_node_is_compared_only_with_others_of_its_build(node_paths):
    fast, slow = (dict.fromkeys(peers.UNITS, speed) for speed in (50, 25))
    assert (
        peers.exchange("a", "gen5", fast)
        == peers.exchange("a", "gen5", fast)
        == peers.exchange("b", "gen4", slow)
        == {}
    )
    usual = peers.exchange("c", "gen5", slow)
    assert (len(list(peers.judge(GPU, slow, usual))), list(peers.judge(GPU, fast, usual))) == (4, [])


@pytest.mark.parametrize(("kind", "severity"), [("xfs", "fail"), ("lustre", "warn"), ("nfs4", "warn")])
def test_a_full_disk_drains_only_if_it_is_local(monkeypatch, kind, severity):
    monkeypatch.setattr(storage, "_kinds", lambda: {"/data": kind})
    monkeypatch.setattr(storage, "_ask", lambda _: iter([[10, 10**6, 5, 5]]))
    assert list(storage.mounts(Settings(mounts=["/data/"]))) == [Finding(severity, "/data has less than 1024 MB free")]


def test_a_mount_that_hangs_fails_and_is_no_fault_of_the_hardware(monkeypatch):
    monkeypatch.setattr(storage, "_kinds", lambda: {"/data": "nfs4"})
    monkeypatch.setattr(storage, "_ask", lambda _: time.sleep(60))
    monkeypatch.setattr(storage, "ANSWER_SECONDS", 0.05)
    assert list(storage.mounts(Settings(mounts=["/data"]))) == [
        Finding(FAIL, "/data does not answer: no answer within 0.05 s")
    ]


def test_lost_memory_fails():
    assert [len(list(host.lost_memory(Settings(memory_mb=size)))) for size in (None, 1, 1 << 30)] == [0, 0, 1]


@pytest.mark.parametrize(
    ("offset", "synchronised", "fails"), [(600, False, 1), (-90, False, 1), (3, False, 0), (600, True, 0)]
)
def test_a_clock_that_is_off_fails_unless_a_time_daemon_vouches_for_it(monkeypatch, offset, synchronised, fails):
    shown = f"sdiag output at Wed Dec 30 09:16:47 2026 ({int(time.time() + offset)})\nData since (1)"
    monkeypatch.setattr(host.programs, "attempt", lambda *_, **__: Result(0, shown))
    monkeypatch.setattr(host, "_clock_is_synchronised", lambda: synchronised)
    assert len(list(host.wrong_clock(Settings()))) == fails
