"""The judgements of gpuops status, the ledger behind gpuops usage, and the members of groups."""

import csv
import io
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuops import group_members, topology
from gpuops.nccl import of_job
from gpuops.slurm import Listed, state_in_a_word
from gpuops.status import judgement, view
from gpuops.status.sources import Evidence
from gpuops.usage import accounting, command, idle, ledger, report

NOW = 1_800_000_000
FABRIC = topology.parse(
    "SwitchName=a Level=0 LinkSpeed=1 Nodes=n[1-3]\nSwitchName=b Level=0 LinkSpeed=1 Nodes=n[4-6]\n"
    "SwitchName=gpuops-root Level=1 LinkSpeed=1 Nodes=n[1-6] Switches=a,b\n"
)


def status(reasons, **more):
    nodes = [
        Listed(f"n{n}", "drained" if its else "idle", 8, 0, its, NOW - 60, "root") for n, its in enumerate(reasons, 1)
    ]
    return judgement.build(Evidence(nodes, {}, alerts=[], **more), NOW - 86400, NOW)


@pytest.mark.parametrize(
    ("reason", "needs_a_person"),
    [
        ("", False),
        ("new fans", False),
        ("Low fan speed; mine", False),
        ("gpuops: repair: Xid 119; resetting", False),
        ("gpuops: maintenance: rolling update", False),
        ("gpuops: needs a person: Xid 54", True),
        ("Not responding", True),
        ("Low RealMemory", True),
    ],
)
def test_which_nodes_need_a_person(reason, needs_a_person):
    assert status([reason])["needs_a_person"] == needs_a_person


def test_a_source_without_an_answer_is_never_fine():
    found = judgement.build(Evidence(missing=("Slurm: no answer",)), NOW - 86400, NOW)
    assert view.heading(found) == [
        "Something needs a person.",
        "The state of the GPUs is not known.",
        "Nothing more is known.",
    ]


def test_a_thousand_nodes_that_are_out_stay_on_one_screen():
    assert sum(map(len, view.sections(status([f"reason {n}" for n in range(1000)])).values())) < 20


@pytest.mark.parametrize(
    ("down", "named"),
    [((1, 2), ["a-rail2"]), ((1,), []), ((1, 4), []), ((1, 2, 3, 4, 5, 6), []), ((4, 5, 6, 1), ["b"])],
)
def test_a_switch_is_named_only_if_most_of_its_nodes_fail_and_the_others_do_not(down, named):
    reasons = ["gpuops: port mlx5_2:1 is DOWN (Polling)" * (n in down) for n in range(1, 7)]
    found = status(reasons, fabric=FABRIC, rails={"a": {"mlx5_2:1": "a-rail2"}})
    assert [its["switch"] for its in found["switches"]] == named


@pytest.mark.parametrize(("side", "named"), [(None, ["a"]), ("host", []), ("gpu", [])])
def test_slow_ranks_name_their_switch_unless_their_own_hardware_is_late(side, named):
    result = {"stragglers": [{"host": f"n{n}.example.org", "side": side} for n in (1, 2)], "slow_links": []}
    assert [its["switch"] for its in of_job.slow_switches(result, list(FABRIC.place_of), FABRIC)] == named


def run(job, started, ended, state="COMPLETED", submitted=0, user="ada"):
    return ledger.Run(job, submitted, started, ended, 2, state, len(user), user, "team", "main")


def test_requeued_runs_count_and_time_without_a_reading_is_neither_idle_nor_busy(node_paths):
    with ledger.opened(create=True) as book:
        book.add_runs([run(1, 0, 3600, "REQUEUED"), run(1, 7200, 10800, submitted=3600), run(2, 0, 3600, user="other")])
        book.note_hit(1, 3590, ledger.FATAL)
        book.add_activity(1, 7200, 9000, idle=3600, measured=3600)
        (row,) = report.rows(book, "user", 0, 20000, only_uid=3)
    assert row == {
        "name": "ada",
        "gpu_hours": 4,
        "idle_gpu_hours": 1,
        "lost_gpu_hours": 2,
        "unmeasured_gpu_hours": 3,
        "runs": 2,
    }


@given(st.lists(st.tuples(st.integers(0, 9000), st.integers(1, 9000)), min_size=1, max_size=5), st.integers(0, 20000))
def test_two_periods_add_up_to_their_sum(spans, edge):
    book = ledger.Ledger(ledger.sqlite3.connect(":memory:"))
    book.database.executescript(ledger.SCHEMA)
    for job, (start, length) in enumerate(spans):
        book.add_runs([run(job, start, start + length)])
        book.add_activity(job, start, start + length, length, 2 * length)
    parts = [row for period in ((0, edge), (edge, 20000)) for row in report.rows(book, "account", *period, None)]
    hours = sum(length for _, length in spans) / 3600
    totals = [sum(row[key] for row in parts) for key in ("gpu_hours", "idle_gpu_hours")]
    assert totals == pytest.approx([2 * hours, hours], abs=1e-5)


@pytest.mark.parametrize(
    ("state", "hit", "lost"),
    [
        ("TIMEOUT", ledger.MILD, 0),
        ("TIMEOUT", ledger.FATAL, 2),
        ("FAILED", ledger.MILD, 2),
        ("OUT_OF_MEMORY", ledger.FATAL, 0),
    ],
)
def test_a_run_is_lost_only_if_the_fault_can_have_ended_it(node_paths, state, hit, lost):
    with ledger.opened(create=True) as book:
        book.add_runs([run(1, 0, 3600, state)])
        book.note_hit(1, 60, hit)
        assert report.rows(book, "user", 0, 9000, None)[0]["lost_gpu_hours"] == lost


@pytest.mark.parametrize(
    ("readings", "availability", "minutes"),
    [
        ({0: 0, 60: 0, 120: 8}, 0.875, 2),  # an outage counts from the first reading that shows it
        ({0: 0, 60: 8, 120: 0}, 0.75, 2),
        ({0: 0, 60: 0, 3600: 16, 3660: 16}, 0.5, 2),
    ],
)
def test_availability_follows_the_readings_and_leaves_out_gaps(node_paths, readings, availability, minutes):
    with ledger.opened(create=True) as book:
        for at, out in readings.items():
            book.add_fleet(1000 + at, 16, out, 300)
        found = report.cluster(book, 0, 9000, [])
    assert (found["availability"], round(found["measured_hours"] * 60)) == (availability, minutes)


def test_a_job_that_is_suspended_now_counts_for_the_time_that_it_ran():
    (found,) = accounting.parse(f"7|1|{int(time.time()) - 80000}|Unknown|10000|SUSPENDED|gres/gpu=8|5|ada|main|a")
    assert found.gpus == pytest.approx(1, rel=0.01)


def test_waiting_for_a_healthy_job_to_end_is_never_overdue():
    node = Listed("n1", "draining", 8, 4, "gpuops: GPU 1 Xid 119", 0, "root")
    assert judgement.what_next(node, {"next": "Repair starts once job 7 has ended."}, 86400)[1] is False


def test_a_broken_node_that_is_powered_down_is_out():
    assert [state_in_a_word(f"{its}+powered_down") for its in ("down", "idle+drain", "idle")] == [
        "down",
        "drained",
        "off",
    ]


def test_suspended_time_and_jobs_that_never_ran_do_not_count():
    listing = "7|1|100|300|100|COMPLETED|cpu=1,gres/gpu=4|5|ada|main|a|b\n8|1|None|50|0|CANCELLED by 5||5|ada|main|a\n"
    assert [(its.job, its.gpus, its.account) for its in accounting.parse(listing)] == [(7, 2, "a|b")]


@pytest.mark.parametrize(
    ("name", "cell"), [("=1+1", "'=1+1"), ("007", "'007"), ("mar-1", "'mar-1"), ("may", "may"), ('a,"b', 'a,"b')]
)
def test_a_name_stays_text_in_a_spreadsheet(name, cell):
    text = command.as_csv({"rows": [{"name": name, **dict.fromkeys(command.HEADINGS, 1.5), "runs": 1}]})
    assert list(csv.reader(io.StringIO(text)))[1][0] == cell


@pytest.mark.parametrize(
    ("seen", "is_idle", "cancels", "action"),
    [
        ({"since": NOW - 99}, True, False, "tell"),
        ({"since": NOW - 9}, True, True, None),
        ({"since": 0, "told": 1, "warned": True}, False, True, None),
        ({"since": 0, "told": 1, "warned": False}, True, False, None),
        ({"since": 0, "told": 1, "warned": False}, True, True, "tell"),
        ({"since": 0, "told": NOW - 5, "warned": True}, True, True, None),
        ({"since": 0, "told": 1, "warned": True}, True, True, "cancel"),
    ],
)
def test_an_idle_job_is_cancelled_only_after_a_warning_and_its_grace(seen, is_idle, cancels, action):
    assert idle.decide(seen, {"idle_seconds": 60, "grace_seconds": 30}, NOW, is_idle=is_idle, cancels=cancels) == action


@pytest.mark.parametrize("words", [("--since", "soon"), ("--since", "2h", "--until", "3h"), ("--by", "colour")])
def test_a_bad_period_is_named_in_one_line(gpuops, words):
    code, _, errors = gpuops("usage", *words)
    assert (code, len(errors.splitlines())) == (2, 1)


@pytest.mark.parametrize(("second_group", "removed"), [(["ada"], ["gone"]), ([], [])])
def test_only_users_whom_a_group_added_are_removed_and_none_if_a_group_is_empty(second_group, removed):
    settings = {
        "groups": {"team": ["one", "two"]},
        "users": [{"name": "kept", "accounts": ["Team"]}, {"name": "barred", "accounts": []}],
    }
    members = {"one": ["New", "barred", "a b"], "two": second_group}
    existing = {("team", name) for name in ("ada", "gone", "kept", "byhand")}
    changes = group_members.decide(settings, members.get, existing, existing - {("team", "byhand")})
    assert (changes.add, [user for _, user in changes.remove]) == ([("team", "New")], removed)
